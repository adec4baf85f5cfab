package dev.mailroom.internal;

import dev.mailroom.Reject;

/**
 * The share of the heap that the running messages of all loops may take, by their parsed size. A
 * megabyte of {@code [{},{},...]} takes forty times its length.
 */
public final class MemoryBudget {
  /** Estimates of the heap that a parsed object or array takes, and that each value in it adds. */
  public static final int CONTAINER_BYTES = 100;

  public static final int VALUE_BYTES = 60;

  private static final long HEAP = Runtime.getRuntime().maxMemory();
  private static final long SHARED = HEAP / 4;
  private static final long MAX_FOR_ONE = HEAP / 3;

  /** Less than this is not counted, so small messages never wait for large ones. */
  private static final long SMALL = 64 * 1024;

  /** A shorter body is small even when it is parsed, so it is not searched. */
  private static final int SHORT = 2048;

  private static long taken;

  private MemoryBudget() {}

  /** About how many bytes a body takes with its copies, once it is parsed as JSON. */
  public static long parsedSize(String body) {
    long bytes = 4L * body.length();
    if (body.length() <= SHORT) {
      return bytes;
    }
    boolean inString = false;
    for (int i = 0; i < body.length(); i++) {
      char next = body.charAt(i);
      if (next == '"') {
        inString = !inString;
      } else if (inString) {
        i += next == '\\' ? 1 : 0;
      } else if (next == '{' || next == '[') {
        bytes += CONTAINER_BYTES;
      } else if (next == ',') {
        bytes += VALUE_BYTES;
      }
    }
    return bytes;
  }

  public static void checkParsable(String body) {
    if (body.length() > MAX_FOR_ONE / (CONTAINER_BYTES + 4)) {
      check("the parsed body", parsedSize(body));
    }
  }

  /** Throws {@link Reject} if one message may never have so much. */
  public static void check(String what, long bytes) {
    if (bytes > MAX_FOR_ONE) {
      throw new Reject(
          "%s would take more than a third of the heap (%d MB); raise -Xmx, and redrive it"
              .formatted(what, MAX_FOR_ONE >> 20));
    }
  }

  /**
   * Changes a run's reservation, and returns false if there is no room. There is always room while
   * other runs hold little, or a large message could wait for ever.
   */
  public static boolean change(long held, long wanted) {
    return (held < SMALL && wanted < SMALL) || changeCounted(counted(held), counted(wanted));
  }

  private static synchronized boolean changeCounted(long held, long wanted) {
    long others = taken - held;
    if (wanted > held && others + wanted > SHARED && others > SHARED / 4) {
      return false;
    }
    taken = others + wanted;
    return true;
  }

  private static long counted(long bytes) {
    return bytes < SMALL ? 0 : bytes;
  }
}
