package dev.mailroom.internal;

import java.util.List;
import java.util.stream.IntStream;

/** Splits lists into batches. */
public final class Lists {
  private Lists() {}

  /** Returns consecutive views of the list, each of this size except perhaps the last. */
  public static <T> List<List<T>> partition(List<T> all, int size) {
    return IntStream.iterate(0, from -> from < all.size(), from -> from + size)
        .mapToObj(from -> all.subList(from, Math.min(all.size(), from + size)))
        .toList();
  }
}
