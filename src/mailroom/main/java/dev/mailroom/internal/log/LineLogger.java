package dev.mailroom.internal.log;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.mailroom.internal.LogContext;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.time.Instant;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.slf4j.MDC;
import org.slf4j.Marker;
import org.slf4j.event.Level;
import org.slf4j.helpers.MessageFormatter;

/** Writes each entry to standard error in one piece. */
final class LineLogger extends ThresholdLogger {
  private static final long serialVersionUID = 1;
  private static final DateTimeFormatter TIME =
      DateTimeFormatter.ofPattern("uuuu-MM-dd'T'HH:mm:ss.SSSXXX", Locale.ROOT)
          .withZone(ZoneOffset.UTC);

  private final boolean json;

  LineLogger(String name, Level least, boolean json) {
    super(least);
    this.name = name;
    this.json = json;
  }

  @Override
  protected void handleNormalizedLoggingCall(
      Level level, Marker marker, String pattern, Object[] arguments, @Nullable Throwable error) {
    String time = TIME.format(Instant.now());
    String text = MessageFormatter.basicArrayFormat(pattern, arguments);
    StringWriter trace = new StringWriter();
    if (error != null) {
      error.printStackTrace(new PrintWriter(trace));
    }
    String entry;
    if (json) {
      ObjectNode line = JsonNodeFactory.instance.objectNode().put("timestamp", time);
      line.put("level", level.name()).put("logger", name).put("message", text);
      Objects.requireNonNullElse(MDC.getCopyOfContextMap(), Map.<String, String>of())
          .forEach((key, value) -> line.putIfAbsent(key, line.textNode(value)));
      entry = (error == null ? line : line.put("error", trace.toString())) + "\n";
    } else {
      String worker = MDC.get(LogContext.WORKER);
      entry =
          time + " " + level + (worker == null ? " " : " [" + worker + "] ") + text + "\n" + trace;
    }
    System.err.writeBytes(entry.getBytes(UTF_8));
    System.err.flush();
  }
}
