# report returns a line for each customer, with the cents of their paid orders.
function report(    customers, customer, lines) {
  customers = count("customers")
  for (customer = 1; customer <= customers; customer++)
    lines = lines field("customers", customer, "name") " " spent(customer) "\n"
  return lines
}

function spent(customer,    orders, order, cents) {
  orders = count("orders")
  for (order = 1; order <= orders; order++)
    if (field("orders", order, "customer") == customer && field("orders", order, "state") == "paid")
      cents += field("orders", order, "quantity") * price(field("orders", order, "product"))
  return cents + 0
}
