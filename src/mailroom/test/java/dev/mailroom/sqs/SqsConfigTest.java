package dev.mailroom.sqs;

import static java.time.Duration.ofMillis;
import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import java.time.Duration;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SqsConfigTest {
  @Test
  void hasTheDocumentedDefaults() {
    SqsConfig config = SqsConfig.forQueue("orders").build();

    assertThat(config.visibilityTimeout()).isEqualTo(ofSeconds(30));
    assertThat(config.waitTime()).isEqualTo(ofSeconds(20));
    assertThat(config.maxMessages()).isEqualTo(10);
    assertThat(config.attributeNames()).containsExactly("All");
    assertThat(config.loop().concurrency()).isEqualTo(10);
    assertThat(config.loop().batchTimeout()).isEqualTo(ofSeconds(60));
    assertThat(config.loop().batchForceThreshold()).isEqualTo(5);
    assertThat(config.loop().messageTimeout()).isEqualTo(ofMinutes(15));
    assertThat(config.loop().shutdownTimeout()).isEqualTo(ofSeconds(25));
    assertThat(config.loop().heartbeat()).isTrue();
  }

  @Test
  void refusesEachOptionOutOfRangeByName() {
    refuses("queueName", config -> SqsConfig.forQueue(" "));
    refuses("not a queue's name", config -> SqsConfig.forQueue("two words"));
    refuses("region", config -> config.region(""));
    refuses("apiVersion", config -> config.apiVersion("2024-01-01"));
    refuses("batchTimeout", config -> config.batchTimeout(ofMillis(-1)));
    refuses("batchForceThreshold", config -> config.batchForceThreshold(-1));
    refuses("visibilityTimeout", config -> config.visibilityTimeout(ofSeconds(-1)));
    refuses("visibilityTimeout", config -> config.visibilityTimeout(ofSeconds(43_201)));
    refuses("visibilityTimeout", config -> config.visibilityTimeout(ofMillis(1500)));
    refuses("waitTime", config -> config.waitTime(ofSeconds(21)));
    refuses("maxMessages", config -> config.maxMessages(0));
    refuses("maxMessages", config -> config.maxMessages(11));
    refuses("did you mean \"SenderId\"", config -> config.attributeNames("SenderID"));
    refuses("concurrency", config -> config.concurrency(0));
    refuses("messageTimeout", config -> config.messageTimeout(ofSeconds(-1)));
    refuses("shutdownTimeout", config -> config.shutdownTimeout(Duration.ZERO));
    refuses("retryDelays", config -> config.retryDelays(ofSeconds(1), ofSeconds(-1)));
  }

  @Test
  void acceptsTheEndsOfEachRange() {
    SqsConfig config =
        SqsConfig.forQueue("q")
            .apiVersion("2012-11-05")
            .visibilityTimeout(Duration.ZERO)
            .visibilityTimeout(Duration.ofHours(12))
            .waitTime(Duration.ZERO)
            .batchTimeout(Duration.ZERO)
            .maxMessages(1)
            .batchForceThreshold(0)
            .build();

    assertThat(config.loop().batchForceThreshold()).isEqualTo(1);
  }

  @Test
  void pollsNoLongerThanCloseWouldWait() {
    assertThat(SqsConfig.forQueue("q").shutdownTimeout(ofSeconds(5)).build().waitTime())
        .isEqualTo(ofSeconds(4));
  }

  @ParameterizedTest
  @CsvSource({
    "orders.fifo, orders.fifo,",
    "arn:aws:sqs:us-east-2:123456789012:orders, orders, us-east-2",
    "https://sqs.ap-south-1.amazonaws.com/123456789012/orders, orders, ap-south-1",
    "https://sqs.us-gov-west-1.amazonaws.com/123456789012/orders.fifo/, orders.fifo, us-gov-west-1",
    "http://localhost:9324/000000000000/orders, orders,"
  })
  void findsTheNameAndRegionInAUrlOrArn(String given, String name, String region) {
    SqsConfig config = SqsConfig.forQueue(given).build();

    assertThat(config.queueName()).isEqualTo(name);
    assertThat(config.region().orElse(null)).isEqualTo(region);
  }

  private static void refuses(String naming, Consumer<SqsConfig.Builder> setting) {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> setting.accept(SqsConfig.forQueue("q")))
        .withMessageContaining(naming);
  }

  @ParameterizedTest
  @CsvSource({
    "sqs.eusc-de-east-1.amazonaws.eu, eusc-de-east-1",
    "sqs.eusc-de-east-1.api.amazonwebservices.eu, eusc-de-east-1",
    "sqs.cn-north-1.api.amazonwebservices.com.cn, cn-north-1",
    "sqs.us-iso-east-1.c2s.ic.gov, us-iso-east-1",
    "sqs.eu-north-1.amazonaws.com:443, eu-north-1"
  })
  void readsTheRegionOfAUrlInEveryPartition(String host, String region) {
    assertThat(SqsConfig.forQueue("https://" + host + "/123456789012/q").build().region())
        .contains(region);
  }
}
