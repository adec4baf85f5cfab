package dev.mailroom.internal;

import static java.util.stream.Collectors.toSet;

import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;

/** Tells a shutdown by {@code System.exit} from one by a signal. */
public final class Exits {
  private Exits() {}

  /** The threads that have called {@code System.exit}, which never returns. */
  public static Set<Thread> callers() {
    return Thread.getAllStackTraces().entrySet().stream()
        .filter(thread -> Stream.of(thread.getValue()).anyMatch(Exits::isExit))
        .map(Map.Entry::getKey)
        .collect(toSet());
  }

  private static boolean isExit(StackTraceElement frame) {
    return frame.getClassName().equals(Runtime.class.getName())
        && frame.getMethodName().equals("exit");
  }
}
