package dev.mailroom.operations.internal;

import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * One page of a listing.
 *
 * @param next the place after which the next page starts, or null if this is the last
 */
public record Page<T>(List<T> items, @Nullable String next) {
  /** Cuts a page from a list that has more than {@code limit} items if there is a next page. */
  static <T> Page<T> of(List<T> items, int limit, Function<T, String> place) {
    return items.size() <= limit
        ? new Page<>(items, null)
        : new Page<>(List.copyOf(items.subList(0, limit)), place.apply(items.get(limit - 1)));
  }
}
