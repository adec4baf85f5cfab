package dev.mailroom.spring.internal.config;

import dev.mailroom.JsonCodec;
import dev.mailroom.Metrics;
import dev.mailroom.metrics.MicrometerMetrics;
import dev.mailroom.spring.MailroomProperties;
import dev.mailroom.spring.MailroomPublisher;
import dev.mailroom.spring.internal.ApplicationStore;
import dev.mailroom.spring.internal.AwsClients;
import dev.mailroom.spring.internal.Broker;
import dev.mailroom.spring.internal.JsonMappers;
import dev.mailroom.spring.internal.StartRefused;
import dev.mailroom.spring.internal.listener.ListenerFactory;
import dev.mailroom.spring.internal.listener.Listeners;
import io.micrometer.core.instrument.MeterRegistry;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.context.ApplicationContext;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Lazy;

/** The beans that every application gets, with or without a store. */
@Configuration(proxyBeanMethods = false)
public final class ListenerConfiguration {
  @Bean
  AwsClients mailroomAwsClients(ApplicationContext context, MailroomProperties properties) {
    return new AwsClients(context, properties.aws());
  }

  @Bean
  @ConditionalOnMissingBean
  JsonCodec mailroomJsonCodec(ApplicationContext context, MailroomProperties properties) {
    return JsonMappers.codec(context, properties.jsonMapper());
  }

  @Bean
  @ConditionalOnMissingBean
  Metrics mailroomMetrics(ObjectProvider<MeterRegistry> registries) {
    MeterRegistry registry = registries.getIfUnique();
    return registry == null ? Metrics.NONE : new MicrometerMetrics(registry);
  }

  @Bean
  Listeners mailroomListeners(
      ConfigurableApplicationContext context,
      MailroomProperties properties,
      Broker broker,
      JsonCodec json,
      Metrics metrics,
      ObjectProvider<ApplicationStore> store) {
    return new Listeners(
        new ListenerFactory(context, properties, broker, json, metrics, store.getIfAvailable()));
  }

  /** Only a bean that asks for the publisher meets this error. */
  @Bean
  @Lazy
  @ConditionalOnStore(MailroomProperties.StoreType.NONE)
  @SuppressWarnings("DoNotCallSuggester")
  MailroomPublisher mailroomPublisher() {
    throw new StartRefused(
        "MailroomPublisher needs a store for its outbox; add mailroom-postgres, mailroom-mongodb or mailroom-dynamodb");
  }
}
