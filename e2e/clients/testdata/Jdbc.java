import java.math.BigDecimal;
import java.sql.*;
import java.time.*;
import java.util.UUID;

/** DatabaseMetaData, parameters of every type, fetch size and cancel. */
public class Jdbc extends Client {
    public static void main(String[] args) throws Exception {
        connect("prepareThreshold=2");
        metadata(db.getMetaData());
        parameters();
        download("SELECT id FROM orders", 64);
        Statement slow = db.createStatement();
        slow.setQueryTimeout(1);
        try {
            slow.execute("SELECT pg_sleep(60)");
        } catch (SQLException e) {
            System.out.println(e.getSQLState() + " " + db.isValid(5));
        }
        db.setSchema("sales");
        System.out.println(db.getSchema() + " " + number("SELECT count(*) FROM regions"));
    }

    static void metadata(DatabaseMetaData meta) throws SQLException {
        System.out.println(meta.getDatabaseMajorVersion() + " " + meta.getMaxTableNameLength() + " " + meta.getMaxColumnsInIndex());
        System.out.println(meta.getSQLKeywords().split(",").length + " " + meta.getDefaultTransactionIsolation());
        meta.getCatalogs().next();
        meta.getTypeInfo().next();
        show(meta.getSchemas());
        for (String schema : new String[] {"public", "sales"}) {
            show(meta.getTables(null, schema, "%", null));
            show(meta.getColumns(null, schema, "%", "%"));
            show(meta.getTablePrivileges(null, schema, "%"));
            show(meta.getFunctions(null, schema, "%"));
            show(meta.getProcedures(null, schema, "%"));
            show(meta.getUDTs(null, schema, "%", new int[] {Types.DISTINCT}));
        }
        show(meta.getPrimaryKeys(null, "sales", "regions"));
        show(meta.getImportedKeys(null, "public", "orders"));
        show(meta.getExportedKeys(null, "public", "customers"));
        show(meta.getBestRowIdentifier(null, "public", "orders", 0, true));
        show(meta.getColumnPrivileges(null, "public", "customers", "%"));
        show(meta.getIndexInfo(null, "sales", "regions", false, true), "INDEX_NAME", "NON_UNIQUE", "ORDINAL_POSITION", "COLUMN_NAME", "ASC_OR_DESC");
        ResultSetMetaData columns = query("SELECT * FROM orders, kinds").getMetaData();
        for (int i = 1; i <= columns.getColumnCount(); i++) {
            System.out.println(columns.getColumnTypeName(i) + " " + columns.getColumnType(i) + " " + columns.getPrecision(i) + " " + columns.getScale(i));
        }
    }

    static void parameters() throws SQLException {
        Object[] values = {
            true, (short) -7, 7, 1L << 62, 1.5f, 0.1, new BigDecimal("12.250"), "it's \\ é", new byte[] {0, -1}, LocalDate.of(2024, 2, 29),
            LocalTime.of(1, 2, 3), LocalDateTime.of(1969, 1, 2, 3, 4, 5), OffsetDateTime.parse("2024-01-02T03:04:05+02:00"), new UUID(1, 2),
            new int[] {1, -2}, db.createArrayOf("text", new String[] {"a,b", null}), db.createArrayOf("numeric", new BigDecimal[] {BigDecimal.TEN}),
        };
        // The third run is prepared on the server, in binary.
        for (Object value : values) {
            for (int run = 0; run < 3; run++) {
                try (PreparedStatement statement = db.prepareStatement("SELECT ? FROM customers WHERE id = 3")) {
                    statement.setObject(1, value);
                    ResultSet rows = statement.executeQuery();
                    rows.next();
                    Object got = rows.getObject(1);
                    System.out.println(got instanceof byte[] bytes ? java.util.Arrays.toString(bytes) : got);
                }
            }
        }
        PreparedStatement untyped = db.prepareStatement("SELECT ? + 1");
        System.out.println(untyped.getParameterMetaData().getParameterTypeName(1));
        untyped.setObject(1, "41", Types.OTHER);
        show(untyped.executeQuery());
    }
}
