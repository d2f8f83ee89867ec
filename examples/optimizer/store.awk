# The shop's database. Each call of count or field is one query.
#
#   customers  name
#   products   code, cents
#   orders     customer (a row of customers), product (a code), quantity, state (paid or cancelled)

# count returns the number of a table's rows, which are numbered from 1.
function count(table) {
  store_queries++
  return store_rows[table] + 0
}

# field returns one value of one row.
function field(table, row, name) {
  store_queries++
  return store_cells[table, row, name]
}

# insert adds a row, given as "name=value name=value".
function insert(table, values,    row, pairs, pair, i) {
  row = ++store_rows[table]
  for (i = split(values, pairs, " "); i > 0; i--) {
    split(pairs[i], pair, "=")
    store_cells[table, row, pair[1]] = pair[2]
  }
}
