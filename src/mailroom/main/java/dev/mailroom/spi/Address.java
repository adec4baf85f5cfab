package dev.mailroom.spi;

import org.jspecify.annotations.Nullable;

/**
 * A physical queue, stream, collection or SNS topic, whatever a config calls it.
 *
 * @param kind such as {@code sqs}
 * @param place its region, database or server, or null if that is not known
 * @param account its AWS account, or null if that is not known
 */
public record Address(String kind, String name, @Nullable String place, @Nullable String account) {
  /** Whether the two are the same, as far as both tell. */
  public boolean matches(Address other) {
    return hasNameOf(other) && agree(place, other.place) && agree(account, other.account);
  }

  public boolean hasNameOf(Address other) {
    return kind.equals(other.kind) && name.equals(other.name);
  }

  private static boolean agree(@Nullable String a, @Nullable String b) {
    return a == null || b == null || a.equals(b);
  }

  @Override
  public String toString() {
    String named = kind + " " + name + (place == null ? "" : " in " + place);
    return account == null ? named : named + " of " + account;
  }
}
