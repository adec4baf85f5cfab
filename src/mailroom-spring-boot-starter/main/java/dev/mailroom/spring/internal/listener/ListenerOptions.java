package dev.mailroom.spring.internal.listener;

import dev.mailroom.Decoder;
import dev.mailroom.TypedDispatch;
import dev.mailroom.internal.Decoding;
import dev.mailroom.internal.Suggestions;
import dev.mailroom.internal.Text;
import dev.mailroom.spring.MailroomProperties;
import dev.mailroom.spring.MailroomProperties.Listener;
import dev.mailroom.sqs.SqsConfig;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeSet;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.boot.context.properties.bind.BindException;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.boot.context.properties.source.MapConfigurationPropertySource;
import org.springframework.core.NestedExceptionUtils;
import org.springframework.core.annotation.AnnotationUtils;
import org.springframework.core.env.Environment;

/**
 * The options of one queue's listener, from its layers of settings. The first that is set counts.
 */
record ListenerOptions(List<Listener> layers) {
  static ListenerOptions of(
      String topic,
      List<ListenerMethod> methods,
      MailroomProperties properties,
      Environment environment) {
    Stream<@Nullable Listener> layers =
        Stream.of(
            properties.listeners().get(topic),
            annotated(methods, environment),
            properties.listener());
    return new ListenerOptions(layers.filter(Objects::nonNull).toList());
  }

  /** Reads the annotations as properties, so that their values are written in the same way. */
  private static Listener annotated(List<ListenerMethod> methods, Environment environment) {
    Map<String, String> values = new HashMap<>();
    for (ListenerMethod method : methods) {
      AnnotationUtils.getAnnotationAttributes(method.annotation())
          .forEach(
              (option, given) -> {
                if (given instanceof String text && !text.isEmpty() && !option.equals("value")) {
                  String value = environment.resolveRequiredPlaceholders(text);
                  if (!values.computeIfAbsent("listener." + option, same -> value).equals(value)) {
                    throw new IllegalArgumentException(
                        "its methods give different values for " + option);
                  }
                }
              });
    }
    try {
      return new Binder(new MapConfigurationPropertySource(values))
          .bindOrCreate("listener", Listener.class);
    } catch (BindException e) {
      String option = e.getName().toString().replaceFirst("^listener\\.", "");
      throw new IllegalArgumentException(
          "its "
              + option
              + " is wrong: "
              + Text.firstLine(NestedExceptionUtils.getMostSpecificCause(e)),
          e);
    }
  }

  <T> Optional<T> get(Function<Listener, @Nullable T> option) {
    return layers.stream().map(option).filter(Objects::nonNull).findFirst();
  }

  /** Sets the options of the queue and the loop, and leaves the builder's own for the others. */
  void applyTo(SqsConfig.Builder config, BeanFactory beans) {
    get(Listener::concurrency).ifPresent(config::concurrency);
    get(Listener::rateLimit).ifPresent(config::rateLimit);
    get(Listener::retryDelays).ifPresent(config::retryDelays);
    get(Listener::messageTimeout).ifPresent(config::messageTimeout);
    get(Listener::batchTimeout).ifPresent(config::batchTimeout);
    get(Listener::heartbeat).ifPresent(config::heartbeat);
    get(Listener::logErrorText).ifPresent(config::logErrorText);
    get(Listener::visibilityTimeout).ifPresent(config::visibilityTimeout);
    get(Listener::waitTime).ifPresent(config::waitTime);
    get(Listener::maxMessages).ifPresent(config::maxMessages);
    get(Listener::decode).orElse(List.of()).forEach(name -> config.decode(decoder(name, beans)));
  }

  /** Returns a dispatch without handlers. The first layer that says where the type is decides. */
  TypedDispatch<Void> dispatch() {
    TypedDispatch<Void> dispatch =
        get(ListenerOptions::dispatchOf).orElseGet(() -> TypedDispatch.byField("type"));
    return get(Listener::unmatched).filter(MailroomProperties.Unmatched.IGNORE::equals).isPresent()
        ? dispatch.ignoreUnmatched()
        : dispatch;
  }

  private static @Nullable TypedDispatch<Void> dispatchOf(Listener layer) {
    String field = layer.typeField();
    String attribute = layer.typeAttribute();
    if (field != null && attribute != null) {
      throw new IllegalArgumentException("it has both a typeField and a typeAttribute; keep one");
    }
    if (field != null) {
      return TypedDispatch.byField(field);
    }
    return attribute == null ? null : TypedDispatch.byAttribute(attribute);
  }

  private static Decoder decoder(String name, BeanFactory beans) {
    if (beans.containsBean(name) && beans.getBean(name) instanceof Decoder own) {
      return own;
    }
    Supplier<Decoder> builtIn = Decoding.BUILT_IN.get(name);
    if (builtIn == null) {
      throw new IllegalArgumentException(
          "no Decoder bean is named \""
              + name
              + "\"; "
              + Suggestions.suggestion(name, new TreeSet<>(Decoding.BUILT_IN.keySet())));
    }
    return builtIn.get();
  }
}
