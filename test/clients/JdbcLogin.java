import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.Map;
import java.util.Properties;

/** Logs in with Pinot's JDBC driver, and prints what the controller and the broker then answer. */
public class JdbcLogin {
  static void attempt(String label, String url, Map<String, String> credential) {
    Properties properties = new Properties();
    properties.putAll(credential);
    try (Connection connection = DriverManager.getConnection(url, properties)) {
      ResultSet tables = connection.getMetaData().getTables(null, null, null, null);
      ResultSet count = connection.createStatement().executeQuery("SELECT count(*) FROM orders");
      tables.next();
      count.next();
      System.out.println("> " + label + ": " + tables.getString("TABLE_NAME") + " " + count.getLong(1));
    } catch (SQLException failure) {
      System.out.println("> " + label + ": refused");
    }
  }

  public static void main(String[] args) throws SQLException {
    DriverManager.registerDriver(new org.apache.pinot.client.PinotDriver());
    attempt("password", args[0], Map.of("user", "ana", "password", "sesame"));
    attempt("token", args[0], Map.of("headers.Authorization", "Bearer 0123456789abcdef"));
    attempt("wrong", args[0], Map.of("user", "ana", "password", "wrong"));
    System.exit(0); // a connection that failed leaves its threads running
  }
}
