import java.sql.*;

/** Our own queries, which need what Metabase's PostgreSQL driver needs, in the same order. */
public class LikeMetabase extends Client {
    public static void main(String[] args) throws Exception {
        connect("ApplicationName=LikeMetabase");
        show(query("SELECT 1"));
        show(query("show timezone"));
        System.out.println(db.isValid(5) + " " + db.getTransactionIsolation());
        db.setTransactionIsolation(Connection.TRANSACTION_READ_UNCOMMITTED);
        db.setReadOnly(true);
        execute("SET SESSION TIMEZONE TO 'America/New_York'");
        sync();
        show(query("SELECT count(*), max(n) FROM (SELECT id, substring(note, 1, 1234) AS n FROM public.orders LIMIT 10000) sample"));
        show(query("SELECT count(*) FROM public.orders TABLESAMPLE SYSTEM (100)"));
        show(query("SELECT country FROM public.customers GROUP BY country ORDER BY country LIMIT 1000"));
        ask();
        download("SELECT id, total FROM public.orders", 500);
    }

    static void sync() throws SQLException {
        show(db.getMetaData().getSchemas());
        show(query("""
            WITH granted AS (
              SELECT t.schemaname AS schema, t.objectname AS table,
                pg_catalog.has_any_column_privilege(current_user, '"' || replace(t.schemaname, '"', '""') || '"."' || t.objectname || '"', 'select') AS select,
                pg_catalog.has_table_privilege(current_user, '"' || t.schemaname || '"."' || t.objectname || '"', 'delete') AS delete
              FROM (SELECT schemaname, tablename AS objectname FROM pg_catalog.pg_tables
                    UNION SELECT schemaname, viewname FROM pg_catalog.pg_views
                    UNION SELECT schemaname, matviewname FROM pg_catalog.pg_matviews) t
              WHERE t.schemaname !~ '^pg_' AND t.schemaname NOT IN ('information_schema', 'splitql')
                AND pg_catalog.has_schema_privilege(current_user, t.schemaname, 'usage'))
            SELECT g.* FROM granted g ORDER BY 1, 2"""));
        show(query("""
            SELECT n.nspname, c.relname, CASE c.relkind WHEN 'r' THEN 'TABLE' WHEN 'v' THEN 'VIEW' END AS type, d.description, nullif(s.n_live_tup, 0) AS estimate
            FROM pg_catalog.pg_class c JOIN pg_catalog.pg_namespace n ON c.relnamespace = n.oid
              LEFT JOIN pg_catalog.pg_description d ON c.oid = d.objoid AND d.objsubid = 0 AND d.classoid = 'pg_class'::regclass
              LEFT JOIN pg_stat_user_tables s ON n.nspname = s.schemaname AND c.relname = s.relname
            WHERE n.nspname !~ ? AND c.relkind IN ('r', 'p', 'v', 'f', 'm') AND n.nspname IN (?, ?) ORDER BY 3, 1, 2""", "^pg_", "public", "sales"),
            "nspname", "relname", "type", "description");
        show(query("""
            SELECT c.table_schema, c.table_name, c.column_name, c.ordinal_position - 1 AS position,
              CASE WHEN c.udt_schema IN ('public', 'pg_catalog') THEN format('%s', c.udt_name) ELSE format('"%s"."%s"', c.udt_schema, c.udt_name) END,
              col_description(CAST(CAST(format('%I.%I', CAST(c.table_schema AS text), CAST(c.table_name AS text)) AS regclass) AS oid), c.ordinal_position),
              (column_default IS NULL OR lower(column_default) = 'null') AND is_nullable = 'NO' AND is_identity = 'NO' AND is_generated = 'NEVER', pk.column_name IS NOT NULL AS pk
            FROM information_schema.columns c LEFT JOIN (
              SELECT tc.table_schema, tc.table_name, kc.column_name FROM information_schema.table_constraints tc
                JOIN information_schema.key_column_usage kc USING (constraint_name, table_schema, table_name) WHERE tc.constraint_type = 'PRIMARY KEY') pk
              ON c.table_schema = pk.table_schema AND c.table_name = pk.table_name AND c.column_name = pk.column_name
            WHERE c.table_schema IN (?, ?)
            UNION ALL
            SELECT n.nspname, r.relname, a.attname, a.attnum - 1, t.typname, NULL, false, false
            FROM pg_class r JOIN pg_namespace n ON n.oid = r.relnamespace JOIN pg_attribute a ON a.attrelid = r.oid JOIN pg_type t ON t.oid = a.atttypid
            WHERE r.relkind = 'm' AND a.attnum >= 1
            ORDER BY 1, 2, 4""", "public", "sales"), "table_name", "column_name", "position", "format", "col_description", "?column?");
        show(query("""
            SELECT ft.relname, fa.attname, pt.relname, pa.attname
            FROM pg_constraint c JOIN pg_class ft ON c.conrelid = ft.oid JOIN pg_namespace n ON c.connamespace = n.oid JOIN pg_attribute fa ON c.conrelid = fa.attrelid
              JOIN pg_class pt ON c.confrelid = pt.oid JOIN pg_attribute pa ON c.confrelid = pa.attrelid
            WHERE c.contype = 'f'::char AND fa.attnum = ANY (c.conkey) AND pa.attnum = ANY (c.confkey) AND n.nspname IN (?)""", "public"));
        show(query("SELECT nspname, typname FROM pg_type t JOIN pg_namespace n ON n.oid = t.typnamespace WHERE t.oid IN (SELECT DISTINCT enumtypid FROM pg_enum)"));
    }

    static void ask() throws SQLException {
        PreparedStatement question = db.prepareStatement("""
            -- a remark that says who asked
            SELECT date_trunc('month', o.placed) AS month, CAST(extract(quarter FROM o.placed) AS integer), split_part(o.note, '-', 1), sum(o.total),
              percentile_cont(0.5) WITHIN GROUP (ORDER BY o.total), count(DISTINCT substring(c.name FROM '[0-9]+'))
            FROM public.orders o LEFT JOIN public.customers c ON o.customer_id = c.id
            WHERE o.placed < date_trunc('day', now() + INTERVAL '-1 day') AND lower(c.name) LIKE ? GROUP BY 1, 2, 3 ORDER BY 1""");
        System.out.println(question.getParameterMetaData().getParameterCount());
        question.setString(1, "%1%");
        question.setMaxRows(5);
        show(question.executeQuery());
        question.cancel();
        try {
            query("SELECT * FROM public.dropped");
        } catch (SQLException e) {
            System.out.println(e.getSQLState());
        }
    }
}
