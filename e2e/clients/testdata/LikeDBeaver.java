import java.sql.*;

/** Our own queries, which need what DBeaver needs to connect and to open a table. */
public class LikeDBeaver extends Client {
    public static void main(String[] args) throws Exception {
        connect("ApplicationName=LikeDBeaver");
        show(query("SELECT current_schema(), session_user, version() LIKE 'PostgreSQL 17%'"));
        show(query("SHOW search_path"));
        show(query("SELECT db.oid, db.* FROM pg_catalog.pg_database db WHERE datallowconn AND NOT datistemplate AND datname = ?", db.getCatalog()),
            "datname", "encoding", "datcollate", "datconnlimit", "dattablespace");
        show(query("SELECT * FROM pg_catalog.pg_settings WHERE name = ?", "standard_conforming_strings"), "setting");
        show(query("SELECT count(*) FROM pg_catalog.pg_get_keywords() WHERE word <> ALL ('{a,abort}'::text[])"));
        show(query("SELECT * FROM pg_catalog.pg_enum WHERE 1 <> 1 LIMIT 1"));
        show(query("""
            SELECT n.oid, n.*, d.description FROM pg_catalog.pg_namespace n
              LEFT JOIN pg_catalog.pg_description d ON d.objoid = n.oid AND d.objsubid = 0 AND d.classoid = 'pg_namespace'::regclass
            WHERE nspname <> 'pg_toast' ORDER BY nspname"""), "nspname");
        show(query("""
            SELECT t.oid, t.*, c.relkind, format_type(nullif(t.typbasetype, 0), t.typtypmod) AS base, d.description
            FROM pg_catalog.pg_type t LEFT JOIN pg_catalog.pg_type e ON e.oid = t.typelem LEFT JOIN pg_catalog.pg_class c ON c.oid = t.typrelid
              LEFT JOIN pg_catalog.pg_description d ON t.oid = d.objoid
            WHERE (c.relkind IS NULL OR c.relkind = 'c') AND (e.typcategory IS NULL OR e.typcategory <> 'C') AND t.oid < 10000 AND t.typnamespace = 11 ORDER BY t.oid"""),
            "typname", "typcategory", "typinput", "typoutput", "typsend", "typmodin", "typalign", "typstorage", "base");
        long schema = number("SELECT oid FROM pg_namespace WHERE nspname = 'public'"), table = number("SELECT 'orders'::regclass::oid");
        show(query("""
            SELECT c.oid, c.*, d.description, pg_catalog.pg_get_expr(c.relpartbound, c.oid) AS bound, pg_catalog.pg_get_partkeydef(c.oid) AS key
            FROM pg_catalog.pg_class c LEFT JOIN pg_catalog.pg_description d ON d.objoid = c.oid AND d.objsubid = 0 AND d.classoid = 'pg_class'::regclass
            WHERE c.relnamespace = ? AND c.relkind NOT IN ('i', 'I', 'c') ORDER BY relname""", schema), "relname", "relkind", "relacl", "description", "bound", "key");
        open(table);
        download("SELECT o.* FROM public.orders o", 200);
    }

    static void open(long table) throws SQLException {
        show(query("""
            SELECT c.relname, a.*, pg_catalog.pg_get_expr(f.adbin, f.adrelid, true) AS value, d.description, p.objid
            FROM pg_catalog.pg_attribute a JOIN pg_catalog.pg_class c ON a.attrelid = c.oid
              LEFT JOIN pg_catalog.pg_attrdef f ON a.attrelid = f.adrelid AND a.attnum = f.adnum
              LEFT JOIN pg_catalog.pg_description d ON c.oid = d.objoid AND a.attnum = d.objsubid
              LEFT JOIN pg_depend p ON p.refobjid = a.attrelid AND p.deptype = 'i' AND p.refobjsubid = a.attnum
            WHERE NOT a.attisdropped AND a.attnum > 0 AND c.oid = ? ORDER BY a.attnum""", table), "attname", "atttypid", "atttypmod", "attnotnull", "value", "description");
        show(query("""
            SELECT c.oid, c.*, r.relname AS target, CASE WHEN c.contype = 'c' THEN substring(pg_get_constraintdef(c.oid), 7) END AS source
            FROM pg_catalog.pg_constraint c LEFT JOIN pg_catalog.pg_class r ON r.oid = c.confrelid WHERE c.conrelid = ? ORDER BY conname""", table),
            "conname", "contype", "conkey", "confkey", "confupdtype", "target", "source");
        show(query("""
            SELECT i.*, i.indkey AS keys, c.relname, c.relam, pg_catalog.pg_get_expr(i.indpred, i.indrelid) AS predicate, pg_catalog.pg_relation_size(i.indexrelid)
            FROM pg_catalog.pg_index i JOIN pg_catalog.pg_class c ON c.oid = i.indexrelid WHERE i.indrelid = ?""", table), "relname", "keys", "relam", "indisprimary", "predicate");
        show(query("SELECT i.*, c.relnamespace FROM pg_catalog.pg_inherits i, pg_catalog.pg_class c WHERE i.inhrelid = ? AND c.oid = i.inhparent", table));
        show(query("SELECT pg_catalog.pg_total_relation_size(c.oid) > 0 FROM pg_class c WHERE c.oid = ?", table));
    }
}
