package dev.mailroom.spring;

import dev.mailroom.testing.TestSqs;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.springframework.boot.Banner;
import org.springframework.boot.WebApplicationType;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.boot.autoconfigure.aop.AopAutoConfiguration;
import org.springframework.boot.autoconfigure.availability.ApplicationAvailabilityAutoConfiguration;
import org.springframework.boot.autoconfigure.context.LifecycleAutoConfiguration;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.boot.jackson.autoconfigure.JacksonAutoConfiguration;
import org.springframework.boot.transaction.autoconfigure.TransactionAutoConfiguration;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;
import software.amazon.awssdk.auth.credentials.AwsCredentialsProvider;

/** Starts applications with the auto-configurations that a test needs, on the test servers. */
@ImportAutoConfiguration({
  MailroomAutoConfiguration.class,
  AopAutoConfiguration.class,
  ApplicationAvailabilityAutoConfiguration.class,
  LifecycleAutoConfiguration.class,
  JacksonAutoConfiguration.class,
  TransactionAutoConfiguration.class
})
class TestApplication {
  @Bean
  AwsCredentialsProvider credentials() {
    return TestSqs.CREDENTIALS;
  }

  static ConfigurableApplicationContext start(Map<String, ?> properties, Class<?>... beans) {
    return builder(beans).run(arguments(properties).toArray(String[]::new));
  }

  static SpringApplicationBuilder builder(Class<?>... beans) {
    return new SpringApplicationBuilder(beans)
        .sources(TestApplication.class)
        .web(WebApplicationType.NONE)
        .bannerMode(Banner.Mode.OFF)
        .registerShutdownHook(false);
  }

  static List<String> arguments(Map<String, ?> properties) {
    Map<String, Object> all = new TreeMap<>();
    all.put("mailroom.store", "none");
    all.put("mailroom.aws.endpoint", TestSqs.ENDPOINT);
    all.put("mailroom.aws.region", "eu-west-1");
    all.put("mailroom.listener.wait-time", 1);
    all.put("spring.jackson.property-naming-strategy", "SNAKE_CASE");
    all.putAll(properties);
    return all.entrySet().stream().map(one -> "--" + one.getKey() + "=" + one.getValue()).toList();
  }
}
