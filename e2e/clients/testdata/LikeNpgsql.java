/** Our own queries, which need what Npgsql needs to load types, list tables and reset a pooled connection. */
public class LikeNpgsql extends Client {
    public static void main(String[] args) throws Exception {
        connect("preferQueryMode=simple");
        show(query("""
            WITH types AS (
              SELECT y.oid, typnamespace, typname, typnotnull, relkind, CASE p.proname WHEN 'array_recv' THEN 'a' ELSE typtype END AS kind,
                coalesce(CASE p.proname WHEN 'array_recv' THEN typelem END, rngsubtype, nullif(typbasetype, 0),
                  CASE typtype WHEN 'm' THEN (SELECT m.rngtypid FROM pg_range m WHERE m.rngmultitypid = y.oid) END) AS element
              FROM pg_type y LEFT JOIN pg_proc p ON p.oid = typreceive LEFT JOIN pg_range r ON r.rngtypid = y.oid LEFT JOIN pg_class c ON c.oid = typrelid)
            SELECT t.oid, t.typname, t.kind, t.typnotnull, t.element
            FROM types t JOIN pg_namespace n ON n.oid = t.typnamespace LEFT JOIN types e ON e.oid = t.element
            WHERE nspname = 'pg_catalog' AND (coalesce(e.kind, t.kind) IN ('b', 'r', 'm', 'e', 'd') OR t.typname IN ('record', 'void'))
            ORDER BY position(t.kind::text IN 'bprma'), t.oid"""));
        show(query("""
            SELECT t.oid, a.attname, a.atttypid FROM pg_type t JOIN pg_class c ON c.oid = t.typrelid JOIN pg_attribute a ON a.attrelid = t.typrelid
            WHERE t.typtype = 'c' AND c.relkind = 'c' AND attnum > 0 AND NOT attisdropped ORDER BY t.oid, a.attnum"""));
        show(query("SELECT t.oid, e.enumlabel FROM pg_type t, pg_enum e WHERE t.oid = e.enumtypid ORDER BY 1, e.enumsortorder"));
        show(query("""
            SELECT table_catalog, table_schema, table_name FROM information_schema.tables
            WHERE table_type IN ('BASE TABLE', 'FOREIGN') AND table_schema NOT IN ('pg_catalog', 'information_schema') ORDER BY 2, 3"""));
        show(query("SELECT column_name, udt_name::regtype::text FROM information_schema.columns WHERE table_name = 'kinds' ORDER BY ordinal_position"));
        execute("SET SESSION AUTHORIZATION DEFAULT; RESET ALL; CLOSE ALL; UNLISTEN *; SELECT pg_advisory_unlock_all(); DISCARD SEQUENCES; DISCARD TEMP");
        execute("DISCARD ALL");
        show(query("SELECT pg_is_in_recovery()"));
    }
}
