/** Our own queries, which need what Grafana's query builder and time series need. */
public class LikeGrafana extends Client {
    public static void main(String[] args) throws Exception {
        connect("preferQueryMode=simple");
        show(query("SELECT current_setting('server_version_num')::int / 10000 AS version"));
        show(query("SELECT extversion FROM pg_extension WHERE extname = 'timescaledb'"));
        show(query("SELECT schema_name FROM information_schema.schemata WHERE schema_name IN ('public', 'sales') ORDER BY 1"));
        // It walks the search path by subscript, with a plain function in FROM.
        String onPath = """
            table_schema::text IN (
              SELECT replace(trim(parts[n]), '"$user"', user)
              FROM string_to_array(current_setting('search_path'), ',') AS parts,
                generate_series(array_lower(ARRAY[current_setting('search_path')], 1), array_upper(string_to_array(current_setting('search_path'), ','), 1)) AS n)""";
        show(query("""
            SELECT CASE WHEN %1$s THEN '' ELSE quote_ident(table_schema) || '.' END || quote_ident(table_name) AS "table"
            FROM information_schema.tables WHERE table_schema NOT IN ('information_schema', 'pg_catalog', 'splitql')
            ORDER BY CASE WHEN %1$s THEN 'a' ELSE 'b' END, 1""".formatted(onPath)));
        for (String table : new String[] {"'orders'", "'sales.regions'"}) {
            show(query("""
                SELECT quote_ident(column_name), data_type FROM information_schema.columns
                WHERE CASE array_length(parse_ident(%1$s), 1) WHEN 1 THEN table_name = %1$s AND %2$s
                  ELSE (table_schema, table_name) = ((parse_ident(%1$s))[1], (parse_ident(%1$s))[2]) END ORDER BY 1""".formatted(table, onPath)));
        }
        show(query("""
            SELECT floor(extract(epoch FROM placed) / 604800) * 604800 AS "time", avg(total) FROM orders
            WHERE placed BETWEEN '2024-01-01T00:00:00Z' AND '2024-03-01T00:00:00.5Z' GROUP BY 1 ORDER BY 1"""));
    }
}
