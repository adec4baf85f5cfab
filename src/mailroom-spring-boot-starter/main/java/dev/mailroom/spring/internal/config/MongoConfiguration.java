package dev.mailroom.spring.internal.config;

import com.mongodb.ClientSessionOptions;
import com.mongodb.ReadPreference;
import com.mongodb.TransactionOptions;
import com.mongodb.WriteConcern;
import com.mongodb.client.ClientSession;
import com.mongodb.client.MongoClient;
import dev.mailroom.mongodb.MongoOptions;
import dev.mailroom.mongodb.MongoStore;
import dev.mailroom.spring.MailroomProperties;
import dev.mailroom.spring.internal.ApplicationStore;
import dev.mailroom.spring.internal.StartRefused;
import dev.mailroom.spring.internal.transaction.SharedMongoDatabase;
import dev.mailroom.spring.internal.transaction.SpringTransactions;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.data.mongodb.MongoDatabaseFactory;
import org.springframework.data.mongodb.MongoTransactionManager;
import org.springframework.transaction.TransactionManager;

/** The store in the database of the application's {@link MongoDatabaseFactory}. */
@Configuration(proxyBeanMethods = false)
@ConditionalOnStore(MailroomProperties.StoreType.MONGODB)
public final class MongoConfiguration {

  /** Spring Boot makes none for MongoDB. */
  @Bean
  @ConditionalOnMissingBean(TransactionManager.class)
  MongoTransactionManager transactionManager(MongoDatabaseFactory factory) {
    return new MongoTransactionManager(
        factory,
        TransactionOptions.builder()
            .writeConcern(WriteConcern.MAJORITY)
            .readPreference(ReadPreference.primary())
            .build());
  }

  @Bean
  MongoStore mailroomStore(MongoDatabaseFactory factory, MailroomProperties properties) {
    return StartRefused.about(
        "the store",
        () ->
            MongoStore.of(
                clientOf(factory),
                factory.getMongoDatabase().getName(),
                MongoOptions.DEFAULTS.withFailed(properties.mongodb().failed())));
  }

  @Bean
  ApplicationStore mailroomApplicationStore(BeanFactory beans, MongoStore store) {
    return new ApplicationStore(
        store,
        SpringTransactions.attach(beans, store, new SharedMongoDatabase(store)),
        null,
        "in the application's MongoDB database");
  }

  /** Not every factory shows its client, but each session does. */
  private static MongoClient clientOf(MongoDatabaseFactory factory) {
    try (ClientSession session = factory.getSession(ClientSessionOptions.builder().build())) {
      return (MongoClient) session.getOriginator();
    }
  }
}
