# Lists tables and fields through DBI, and has dbplyr translate some pipelines.
suppressMessages({
  library(dplyr)
  library(RPostgreSQL)
})
db <- dbConnect(PostgreSQL(), host = Sys.getenv("PGHOST"), port = Sys.getenv("PGPORT"), user = Sys.getenv("PGUSER"), dbname = Sys.getenv("PGDATABASE"))
print(sort(dbListTables(db)))
print(dbListFields(db, "kinds"))
print(dbExistsTable(db, c("sales", "regions")))
print(dbReadTable(db, "customers"))

show <- function(query) print(as.data.frame(collect(query)))
orders <- tbl(db, "orders")
show(orders %>%
  inner_join(tbl(db, "customers"), by = c(customer_id = "id")) %>%
  filter(grepl("-[1-3]", note), !is.na(country)) %>%
  group_by(country, month = month(placed)) %>%
  summarise(n = n(), mean = mean(total, na.rm = TRUE), spread = sd(total, na.rm = TRUE), .groups = "drop") %>%
  arrange(country, month))
show(orders %>% group_by(note) %>% slice_max(total, n = 1) %>% ungroup() %>% arrange(id))
show(tbl(db, dbplyr::in_schema("sales", "regions")))
