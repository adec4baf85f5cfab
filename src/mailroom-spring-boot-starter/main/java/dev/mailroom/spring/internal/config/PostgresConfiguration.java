package dev.mailroom.spring.internal.config;

import dev.mailroom.postgres.PostgresOptions;
import dev.mailroom.postgres.PostgresStore;
import dev.mailroom.spring.MailroomProperties;
import dev.mailroom.spring.internal.ApplicationStore;
import dev.mailroom.spring.internal.StartRefused;
import dev.mailroom.spring.internal.transaction.SharedDataSource;
import dev.mailroom.spring.internal.transaction.SpringTransactions;
import java.sql.SQLException;
import java.util.Objects;
import javax.sql.DataSource;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.boot.jdbc.metadata.CompositeDataSourcePoolMetadataProvider;
import org.springframework.boot.jdbc.metadata.DataSourcePoolMetadata;
import org.springframework.boot.jdbc.metadata.DataSourcePoolMetadataProvider;
import org.springframework.boot.sql.init.dependency.DependsOnDatabaseInitialization;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.jdbc.datasource.TransactionAwareDataSourceProxy;

/** The store on the application's data source. */
@Configuration(proxyBeanMethods = false)
@ConditionalOnStore(MailroomProperties.StoreType.POSTGRES)
public final class PostgresConfiguration {
  /** Flyway refuses a schema that has tables and no history, so migrations come first. */
  @Bean
  @DependsOnDatabaseInitialization
  PostgresStore mailroomStore(DataSource dataSource, MailroomProperties properties) {
    return StartRefused.about(
        "the store",
        () -> {
          PostgresOptions options =
              PostgresOptions.DEFAULTS
                  .withCreateTables(properties.postgres().createTables())
                  .withTimeout(properties.postgres().timeout());
          PostgresStore store = PostgresStore.of(pool(dataSource), options);
          store.verify();
          return store;
        });
  }

  @Bean
  ApplicationStore mailroomApplicationStore(
      BeanFactory beans, PostgresStore store, DataSource dataSource) throws SQLException {
    DataSource pool = pool(dataSource);
    DataSourcePoolMetadata metadata =
        new CompositeDataSourcePoolMetadataProvider(
                beans.getBeanProvider(DataSourcePoolMetadataProvider.class).stream().toList())
            .getDataSourcePoolMetadata(pool);
    return new ApplicationStore(
        store,
        SpringTransactions.attach(beans, store, new SharedDataSource(store, pool)),
        metadata == null ? null : metadata.getMax(),
        "in the application's PostgreSQL database");
  }

  /** The store's own statements must not slip into the transaction of the calling thread. */
  private static DataSource pool(DataSource dataSource) {
    return dataSource instanceof TransactionAwareDataSourceProxy proxy
        ? Objects.requireNonNull(proxy.getTargetDataSource())
        : dataSource;
  }
}
