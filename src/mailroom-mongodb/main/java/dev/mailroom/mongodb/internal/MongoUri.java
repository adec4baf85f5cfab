package dev.mailroom.mongodb.internal;

import com.mongodb.ConnectionString;
import com.mongodb.MongoException;

/** The parts of a connection string that are safe to log. They exclude the credentials. */
public record MongoUri(String hosts, String database) {
  private static final String SHAPE = "mongodb://user:password@host:27017/database";

  /** Checks a URI without asking any server, or throws {@link IllegalArgumentException}. */
  public static MongoUri parse(String uri) {
    ConnectionString parsed;
    try {
      // The driver looks a mongodb+srv name up in DNS while it parses.
      parsed = new ConnectionString(withoutSrv(uri));
    } catch (IllegalArgumentException | MongoException quotesTheUri) {
      throw new IllegalArgumentException(
          "the MongoDB URI is not valid; it looks like "
              + SHAPE
              + ", with any of :/?#[]@% in the password percent-encoded");
    }
    String database = parsed.getDatabase();
    if (database == null) {
      throw new IllegalArgumentException(
          "the MongoDB URI names no database; it looks like " + SHAPE);
    }
    return new MongoUri(String.join(",", parsed.getHosts()), database);
  }

  private static String withoutSrv(String uri) {
    return uri.startsWith("mongodb+srv://")
        ? uri.replaceFirst("\\+srv", "").replaceAll("(?i)(?<=[?&])srv\\w+=[^&]*&?", "")
        : uri;
  }
}
