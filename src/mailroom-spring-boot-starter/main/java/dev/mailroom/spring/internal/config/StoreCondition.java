package dev.mailroom.spring.internal.config;

import dev.mailroom.spring.MailroomProperties.StoreType;
import dev.mailroom.spring.internal.StartRefused;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Collectors;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.context.annotation.Condition;
import org.springframework.context.annotation.ConditionContext;
import org.springframework.core.type.AnnotatedTypeMetadata;
import org.springframework.util.ClassUtils;

/** Chooses the store: the one that {@code mailroom.store} names, or the only one that is there. */
final class StoreCondition implements Condition {
  private static final Map<StoreType, String> CLASSES =
      Map.of(
          StoreType.POSTGRES, "dev.mailroom.postgres.PostgresStore",
          StoreType.MONGODB, "dev.mailroom.mongodb.MongoStore",
          StoreType.DYNAMODB, "dev.mailroom.dynamodb.DynamoStore");

  /** What Spring needs to give a store the application's connections and transactions. */
  private static final Map<StoreType, Map.Entry<String, String>> NEEDS =
      Map.of(
          StoreType.POSTGRES,
          Map.entry(
              "org.springframework.boot.jdbc.DataSourceBuilder",
              "spring-boot-starter-data-jpa or spring-boot-starter-jdbc"),
          StoreType.MONGODB,
          Map.entry(
              "org.springframework.data.mongodb.MongoDatabaseFactory",
              "spring-boot-starter-data-mongodb"));

  @Override
  public boolean matches(ConditionContext context, AnnotatedTypeMetadata metadata) {
    ConditionalOnStore wanted =
        metadata.getAnnotations().get(ConditionalOnStore.class).synthesize();
    StoreType chosen = choose(context);
    Map.Entry<String, String> need = NEEDS.get(chosen);
    if (need != null && !ClassUtils.isPresent(need.getKey(), context.getClassLoader())) {
      throw new StartRefused(
          "the store %s needs %s; add that, or set mailroom.store to none"
              .formatted(name(chosen), need.getValue()));
    }
    return List.of(wanted.value()).contains(chosen);
  }

  private static StoreType choose(ConditionContext context) {
    Binder properties = Binder.get(context.getEnvironment());
    List<StoreType> present =
        CLASSES.keySet().stream()
            .filter(
                type ->
                    ClassUtils.isPresent(
                        Objects.requireNonNull(CLASSES.get(type)), context.getClassLoader()))
            .sorted()
            .toList();
    boolean hasTable = properties.bind("mailroom.dynamodb.table", String.class).isBound();
    StoreType stated =
        properties
            .bind("mailroom.store", StoreType.class)
            .orElse(hasTable ? StoreType.DYNAMODB : null);
    if (stated != null) {
      if (stated != StoreType.NONE && !present.contains(stated)) {
        throw new StartRefused(
            "the store %s needs the artifact mailroom-%1$s".formatted(name(stated)));
      }
      return stated;
    }
    if (present.size() > 1) {
      throw new StartRefused(
          "the modules of several stores are on the class path; set mailroom.store to one of "
              + present.stream().map(StoreCondition::name).collect(Collectors.joining(", ")));
    }
    return present.isEmpty() ? StoreType.NONE : present.get(0);
  }

  private static String name(StoreType type) {
    return type.name().toLowerCase(Locale.ROOT);
  }
}
