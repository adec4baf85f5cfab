package com.example;

import dev.mailroom.Reject;
import java.util.Objects;

/** A user's code with several bugs. It is outside Mailroom's packages, as a user's code is. */
public final class Shop {
  private Shop() {}

  public static void ship(String order) {
    check("cannot ship " + order);
  }

  public static void bill(String order) {
    check("cannot ship " + order);
  }

  public static void weigh(String grams) {
    try {
      Objects.checkIndex(Integer.parseInt(grams), 1000);
    } catch (RuntimeException e) {
      throw new IllegalArgumentException(e);
    }
  }

  public static void reject(String reason) {
    if (!reason.isEmpty()) {
      throw new Reject(reason);
    }
  }

  private static void check(String problem) {
    throw new IllegalStateException(problem);
  }
}
