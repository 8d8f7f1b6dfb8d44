import java.sql.*;
import java.util.*;

/** What the JDBC programs share. */
class Client {
    static Connection db;

    static void connect(String options) throws SQLException {
        Map<String, String> env = System.getenv();
        String url = "jdbc:postgresql://%s:%s/%s?sslmode=disable&%s".formatted(env.get("PGHOST"), env.get("PGPORT"), env.get("PGDATABASE"), options);
        db = DriverManager.getConnection(url, env.get("PGUSER"), "");
    }

    static ResultSet query(String sql, Object... params) throws SQLException {
        PreparedStatement statement = db.prepareStatement(sql);
        for (int i = 0; i < params.length; i++) {
            statement.setObject(i + 1, params[i]);
        }
        return statement.executeQuery();
    }

    static void execute(String sql) throws SQLException {
        db.createStatement().execute(sql);
    }

    /** Prints the named columns, or all. */
    static void show(ResultSet rows, String... columns) throws SQLException {
        while (rows.next()) {
            List<String> cells = new ArrayList<>();
            for (String column : columns) {
                cells.add(rows.getString(column));
            }
            for (int i = 1; columns.length == 0 && i <= rows.getMetaData().getColumnCount(); i++) {
                cells.add(rows.getString(i));
            }
            System.out.println(cells);
        }
    }

    static long number(String sql, Object... params) throws SQLException {
        ResultSet rows = query(sql, params);
        rows.next();
        return rows.getLong(1);
    }

    /** Reads through a portal, so many rows at a time. */
    static void download(String sql, int fetchSize) throws SQLException {
        db.setAutoCommit(false);
        PreparedStatement statement = db.prepareStatement(sql);
        statement.setFetchSize(fetchSize);
        ResultSet rows = statement.executeQuery();
        long sum = 0;
        while (rows.next()) {
            sum += rows.getLong(1);
        }
        System.out.println(sum);
        db.setAutoCommit(true);
    }
}
