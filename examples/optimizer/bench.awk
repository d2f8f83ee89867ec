# Prints how many queries the report needs for the random shop that -v seed=N picks.
BEGIN {
  for (i = 1; i <= 20; i++) insert("customers", "name=customer" i)
  for (i = 1; i <= 40; i++) insert("products", "code=P" i " cents=" draw(5000))
  for (i = 195 + draw(10); i > 0; i--)
    insert("orders", "customer=" draw(20) " product=P" draw(40) " quantity=" draw(5) " state=" (draw(10) > 1 ? "paid" : "cancelled"))
  report()
  print "queries:", store_queries
}

# draw returns 1 to n. Unlike rand, it gives the same numbers in every awk.
function draw(n) {
  seed = (seed + 1) * 48271 % 2147483647
  return seed % n + 1
}
