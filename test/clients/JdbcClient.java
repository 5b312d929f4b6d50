import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Timestamp;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Properties;

/** Uses Pinot's JDBC driver as a program would, and prints what it gets. test_jdbc.py holds what it should print. */
public class JdbcClient {
  interface Reader {
    Object read(ResultSet row) throws SQLException;
  }

  static void print(String label, ResultSet rows, Reader reader) throws SQLException {
    List<Object> values = new ArrayList<>();
    while (rows.next()) {
      values.add(reader.read(rows));
    }
    System.out.println("> " + label + ": " + values);
  }

  public static void main(String[] args) throws SQLException {
    DriverManager.registerDriver(new org.apache.pinot.client.PinotDriver());
    try (Connection connection = DriverManager.getConnection(args[0])) {
      print("tables", connection.getMetaData().getTables(null, null, null, null), row -> row.getString("TABLE_NAME"));
      print("columns", connection.getMetaData().getColumns(null, null, "totals", null),
          row -> row.getString("COLUMN_NAME") + " " + row.getString("TYPE_NAME"));

      print("values", connection.createStatement().executeQuery("SELECT * FROM customers WHERE id = 1"),
          row -> List.of(row.getInt("id"), row.getString("name"), row.getBoolean("vip"), row.getBigDecimal("credit"),
              row.getFloat("score"), row.getLong("visits"), row.getTimestamp("joined"), HexFormat.of().formatHex(row.getBytes("token"))));
      print("nulls", connection.createStatement().executeQuery("SELECT spent FROM totals ORDER BY id"), row -> row.getString(1) == null);
      print("sum", connection.createStatement().executeQuery("SELECT sum(id) FROM orders"), row -> row.getLong(1));

      // The driver appends LIMIT 2147483647 to this one.
      PreparedStatement prepared = connection.prepareStatement(
          "SELECT o.id FROM orders o JOIN customers c ON c.id = o.customer_id WHERE c.name = ? AND o.placed_at > ? AND o.amount < ? ORDER BY o.id DESC");
      prepared.setString(1, "Ana O'Neil");
      prepared.setTimestamp(2, Timestamp.valueOf("2024-01-02 00:00:00"));
      prepared.setDouble(3, 59.5);
      print("prepared", prepared.executeQuery(), row -> row.getLong(1));

      print("show", connection.createStatement().executeQuery("SHOW TABLES"), row -> row.getString("type"));
      print("describe", connection.createStatement().executeQuery("DESCRIBE totals"), row -> row.getString("name"));
      try {
        connection.createStatement().executeQuery("SELECT amout FROM orders");
      } catch (SQLException failure) {
        System.out.println("> failure: " + failure.getCause().getMessage().contains("did you mean"));
      }
    }

    Properties options = new Properties();
    options.setProperty("useMultistageEngine", "true");
    try (Connection connection = DriverManager.getConnection(args[0], options)) {
      print("multi-stage", connection.createStatement().executeQuery("SELECT 7 / 2 FROM customers WHERE id = 1"), row -> row.getObject("EXPR$0"));
    }
  }
}
