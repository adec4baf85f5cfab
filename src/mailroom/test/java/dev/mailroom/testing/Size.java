package dev.mailroom.testing;

/** The kill tests run smaller by default, to keep the whole run short on an emulated MongoDB. */
public final class Size {
  private Size() {}

  /** The second with {@code -Dfull}. */
  public static int of(int usual, int full) {
    return Boolean.getBoolean("full") ? full : usual;
  }
}
