package dev.mailroom.sqs.internal;

import dev.mailroom.internal.Text;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** A queue as a user named it, with whatever else its URL or ARN tells. */
public record QueueName(
    String name, @Nullable String url, @Nullable String account, @Nullable String region) {
  private static final String NAME = "([\\w-]{1,80}|[\\w-]{1,75}\\.fifo)";
  private static final Pattern ARN = Pattern.compile("arn:[\\w-]+:sqs:([\\w-]+):(\\w+):" + NAME);
  private static final Pattern URL =
      Pattern.compile("https?://([^/@\\s]+)(?:/\\S+)?/" + NAME + "/?");

  /** The domains of AWS's partitions, and those of their dual-stack endpoints. */
  private static final String AWS_DOMAIN =
      "amazonaws\\.(?:com|com\\.cn|eu)|api\\.aws|api\\.amazonwebservices\\.(?:com\\.cn|eu)|ic\\.gov|sgov\\.gov|scloud|adc-e\\.uk";

  private static final Pattern AWS_HOST =
      Pattern.compile(
          "(?:.*\\.)?([a-z]{2,4}(?:-[a-z]+)+-\\d+)\\.(?:.*\\.)?(?:" + AWS_DOMAIN + ")(?::\\d+)?");

  public static QueueName parse(String text) {
    if (text.isBlank()) {
      throw new IllegalArgumentException("queueName must not be empty");
    }
    if (text.matches(NAME)) {
      return new QueueName(text, null, null, null);
    }
    Matcher arn = ARN.matcher(text);
    if (arn.matches()) {
      return new QueueName(arn.group(3), null, arn.group(2), arn.group(1));
    }
    Matcher url = URL.matcher(text);
    if (url.matches()) {
      Matcher host = AWS_HOST.matcher(url.group(1));
      return new QueueName(
          url.group(2), text.substring(0, url.end(2)), null, host.matches() ? host.group(1) : null);
    }
    throw new IllegalArgumentException(
        "\"%s\" is not a queue's name, URL or ARN; a name has up to 80 letters, digits, - and _"
            .formatted(Text.oneLine(text.replaceFirst("//.*@", "//***@"))));
  }

  /** The account in its ARN or in a URL at AWS. The account in an emulator's URL is ignored. */
  public @Nullable String owner() {
    return region == null ? account : accountIn(url);
  }

  /** The account in its ARN or in any URL, unless it is all zeros, as on emulators. */
  @Nullable String statedAccount() {
    String stated = accountIn(url);
    return stated != null && stated.matches("(?!0+$)\\d{12}") ? stated : null;
  }

  private @Nullable String accountIn(@Nullable String url) {
    if (url == null) {
      return account;
    }
    String beforeName = url.substring(0, url.lastIndexOf('/'));
    return beforeName.substring(beforeName.lastIndexOf('/') + 1);
  }

  /** A standard queue can carry group ids too, but only this suffix promises an order. */
  boolean isFifo() {
    return name.endsWith(".fifo");
  }
}
