import java.sql.*;

/** Reads all metadata table by table, as a BI tool does, for the benchmarks. It prints the columns found and the milliseconds taken. */
public class Sync {
    public static void main(String[] args) throws Exception {
        DatabaseMetaData meta = DriverManager.getConnection(args[0]).getMetaData();
        long started = System.nanoTime();
        int columns = 0;
        meta.getSchemas().close();
        meta.getTablePrivileges(null, "public", "%").close();
        for (ResultSet tables = meta.getTables(null, "public", "%", new String[] {"TABLE"}); tables.next(); ) {
            String table = tables.getString("TABLE_NAME");
            for (ResultSet rows = meta.getColumns(null, "public", table, "%"); rows.next(); ) {
                columns++;
            }
            meta.getPrimaryKeys(null, "public", table).close();
            meta.getImportedKeys(null, "public", table).close();
        }
        System.out.println(columns + " " + (System.nanoTime() - started) / 1_000_000);
    }
}
