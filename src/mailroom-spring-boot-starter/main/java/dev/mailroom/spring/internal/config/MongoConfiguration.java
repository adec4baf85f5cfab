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
import dev.mailroom.spring.internal.transaction.SpringTransactions;
import java.util.List;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.data.mongodb.MongoDatabaseFactory;
import org.springframework.data.mongodb.MongoTransactionManager;
import org.springframework.transaction.TransactionManager;
import org.springframework.transaction.TransactionStatus;
import org.springframework.transaction.support.DefaultTransactionStatus;

/** The store in the database of the application's {@link MongoDatabaseFactory}. */
@Configuration(proxyBeanMethods = false)
@ConditionalOnStore(MailroomProperties.StoreType.MONGODB)
public final class MongoConfiguration {
  /** A message is acknowledged after its commit, which a failover must not undo. */
  private static final List<String> DURABLE =
      List.of("mongo:writeConcern=MAJORITY", "mongo:readPreference=PRIMARY");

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
        SpringTransactions.attach(
            beans, store, status -> store.joined(Sessions.of(status, store.client())), DURABLE),
        null,
        "in the application's MongoDB database");
  }

  /** Not every factory shows its client, but each session does. */
  private static MongoClient clientOf(MongoDatabaseFactory factory) {
    try (ClientSession session = factory.getSession(ClientSessionOptions.builder().build())) {
      return (MongoClient) session.getOriginator();
    }
  }

  /** Spring Data shows a transaction's session only to subclasses of its manager. */
  private abstract static class Sessions extends MongoTransactionManager {
    private static final long serialVersionUID = 1;

    static ClientSession of(TransactionStatus status, MongoClient client) {
      ClientSession session =
          ((DefaultTransactionStatus) status).getTransaction()
                  instanceof MongoTransactionObject transaction
              ? transaction.getSession()
              : null;
      if (session == null || !session.getOriginator().equals(client)) {
        throw new IllegalStateException(
            "its transactions are not on the application's MongoDatabaseFactory; add a MongoTransactionManager for that, and make it @Primary");
      }
      return session;
    }
  }
}
