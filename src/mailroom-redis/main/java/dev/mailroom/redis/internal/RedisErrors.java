package dev.mailroom.redis.internal;

import dev.mailroom.internal.Causes;
import dev.mailroom.internal.Text;
import dev.mailroom.internal.Tls;
import java.util.regex.Pattern;
import javax.net.ssl.SSLException;
import redis.clients.jedis.exceptions.JedisDataException;
import redis.clients.jedis.exceptions.JedisException;

/** Describes Redis's errors. Their own texts can quote a message's data, so they are never used. */
final class RedisErrors {
  private static final Pattern REFUSED_BY_ACL =
      Pattern.compile("NOPERM.*|ERR (ACL failure in script|The user executing the script).*");

  private RedisErrors() {}

  /** Returns the first word of the server's answer, or "" if there was no answer. */
  static String code(JedisException error) {
    return REFUSED_BY_ACL.matcher(answer(error)).matches()
        ? "NOPERM"
        : answer(error).split(" ", 2)[0];
  }

  static boolean isUnknownCommand(JedisException error) {
    return answer(error).startsWith("ERR unknown command");
  }

  private static String answer(JedisException error) {
    return Causes.find(error, JedisDataException.class).map(Text::firstLine).orElse("");
  }

  static String describe(String stream, JedisException error) {
    String code = code(error);
    String cause =
        switch (code) {
          case "" -> whyUnreachable(error);
          case "NOAUTH", "WRONGPASS" -> "Redis refused the credentials";
          case "NOPERM" ->
              answer(error).contains(" key")
                  ? "Redis refused this key; add ~" + Text.oneLine(stream) + " to the user's ACL"
                  : "Redis refused a command; the user needs @stream, @scripting, EXISTS and INFO, with replicas WAIT, and for a database other than 0 SELECT";
          case "WRONGTYPE" -> "its key holds something that is not a stream";
          case "OOM" -> "Redis is out of memory";
          case "READONLY" ->
              "this Redis is a replica; unless a fail-over is under way, connect to the primary";
          case "MOVED", "ASK" ->
              "another node of the cluster has it; a client of your own must be a RedisClusterClient";
          default -> "Redis answered with the error " + code;
        };
    return describe(stream, cause);
  }

  static String describe(String stream, String cause) {
    return "cannot use the stream \"" + Text.oneLine(stream) + "\": " + cause;
  }

  private static String whyUnreachable(JedisException error) {
    return Causes.find(error, SSLException.class)
        .flatMap(tls -> Tls.problemIn(tls.toString(), "Redis"))
        .orElse("Redis cannot be reached, or does not answer in time");
  }
}
