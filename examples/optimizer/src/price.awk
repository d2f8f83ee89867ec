# price returns the cents that a product costs, or 0 if it is no longer sold.
function price(code,    products, product) {
  products = count("products")
  for (product = 1; product <= products; product++)
    if (field("products", product, "code") == code)
      return field("products", product, "cents")
  return 0
}
