BEGIN {
  insert("customers", "name=north")
  insert("customers", "name=south")
  insert("customers", "name=west")
  insert("products", "code=tea cents=250")
  insert("products", "code=mug cents=900")
  insert("orders", "customer=2 product=mug quantity=1 state=paid")
  insert("orders", "customer=1 product=tea quantity=4 state=paid")
  insert("orders", "customer=2 product=tea quantity=2 state=paid")
  insert("orders", "customer=1 product=mug quantity=3 state=cancelled")
  insert("orders", "customer=1 product=gone quantity=1 state=paid")

  want = "north 1000\nsouth 1400\nwest 0\n"
  got = report()
  if (got != want) {
    printf "FAIL: the report is\n%sand should be\n%s", got, want
    exit 1
  }
  print "ok"
}
