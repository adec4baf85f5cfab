package dev.mailroom.internal.aws;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class AwsTest {
  @Test
  void asksTheRegionOfAnArnAndTheOwnRegionForAName() {
    assertThat(Aws.regionOf("arn:aws:secretsmanager:us-east-1:123456789012:secret:db-AbCdEf"))
        .contains("us-east-1");
    assertThat(Aws.regionOf("prod/db")).isEmpty();
  }
}
