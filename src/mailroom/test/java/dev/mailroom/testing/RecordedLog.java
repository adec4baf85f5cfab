package dev.mailroom.testing;

import java.io.PrintWriter;
import java.io.StringWriter;
import java.lang.reflect.Proxy;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.slf4j.Logger;
import org.slf4j.helpers.FormattingTuple;
import org.slf4j.helpers.MessageFormatter;

/** A logger that keeps each entry as text, stack trace included. */
public final class RecordedLog {
  private final List<String> entries = new CopyOnWriteArrayList<>();

  public Logger logger() {
    return (Logger)
        Proxy.newProxyInstance(
            getClass().getClassLoader(),
            new Class<?>[] {Logger.class},
            (proxy, method, args) -> {
              Object[] values =
                  method.isVarArgs()
                      ? (Object[]) args[1]
                      : Arrays.copyOfRange(args, 1, args.length);
              FormattingTuple entry = MessageFormatter.arrayFormat((String) args[0], values);
              StringWriter text = new StringWriter().append(entry.getMessage());
              if (entry.getThrowable() != null) {
                entry.getThrowable().printStackTrace(new PrintWriter(text));
              }
              entries.add(method.getName() + " " + text);
              return null;
            });
  }

  public List<String> entries() {
    return List.copyOf(entries);
  }

  public String text() {
    return String.join("\n", entries);
  }
}
