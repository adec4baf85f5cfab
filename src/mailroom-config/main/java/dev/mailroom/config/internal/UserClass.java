package dev.mailroom.config.internal;

import static dev.mailroom.internal.Suggestions.suggestion;
import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.databind.DeserializationContext;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonMappingException;
import com.fasterxml.jackson.databind.deser.DeserializationProblemHandler;
import com.fasterxml.jackson.databind.exc.UnrecognizedPropertyException;
import dev.mailroom.config.internal.files.YamlToBson;
import dev.mailroom.internal.Json;
import dev.mailroom.internal.Text;
import dev.mailroom.spi.Setting;
import dev.mailroom.store.internal.bson.BsonToJson;
import java.io.IOException;
import java.lang.reflect.Constructor;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Modifier;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.StringJoiner;
import java.util.stream.Stream;

/**
 * A class of the user's that the config file names, and its {@code config}. It is loaded only when
 * it is checked or run, so the other commands work without it.
 *
 * @param kinds the interfaces of which it must implement one
 */
record UserClass(Setting name, Optional<Setting> config, List<Class<?>> kinds) {
  /** Returns the class, or throws unless it can be loaded and the config fits its constructor. */
  Class<?> check() {
    Constructor<?> constructor = constructor();
    arguments(constructor);
    return constructor.getDeclaringClass();
  }

  private Constructor<?> constructor() {
    Class<?> type;
    try {
      type = Class.forName(name.text(), false, Thread.currentThread().getContextClassLoader());
    } catch (ClassNotFoundException | LinkageError e) {
      String cause = e instanceof LinkageError ? " (" + Text.firstLine(e) + ")" : "";
      String fix =
          "; check its name, and start with java -cp mailroom.jar:YOUR.jar dev.mailroom.cli.Main";
      throw name.error("cannot load the class " + name.text() + cause + fix);
    }
    if (kinds.stream().noneMatch(kind -> kind.isAssignableFrom(type))) {
      throw name.error(
          name.text()
              + " must implement "
              + kinds.stream().map(Class::getSimpleName).collect(joining(" or ")));
    }
    if (!Modifier.isPublic(type.getModifiers()) || Modifier.isAbstract(type.getModifiers())) {
      throw name.error(name.text() + " must be public, and not abstract");
    }
    int wanted = config.isPresent() ? 1 : 0;
    List<Constructor<?>> fitting =
        Stream.of(type.getConstructors()).filter(one -> one.getParameterCount() == wanted).toList();
    if (fitting.size() != 1) {
      String shape =
          config.isPresent()
              ? "with one parameter, for its config"
              : "without parameters" + (kinds.size() > 1 ? ", or the worker needs config" : "");
      throw name.error(name.text() + " needs one public constructor " + shape);
    }
    return fitting.get(0);
  }

  private Object[] arguments(Constructor<?> constructor) {
    return config.stream().map(value -> bind(value, constructor)).toArray();
  }

  private static Object bind(Setting value, Constructor<?> constructor) {
    try {
      return Json.mapper()
          .readerFor(Json.mapper().constructType(constructor.getGenericParameterTypes()[0]))
          .with(DeserializationFeature.FAIL_ON_UNKNOWN_PROPERTIES)
          .withHandler(new ShortDurations())
          .readValue(BsonToJson.tree(new YamlToBson().data(value)));
    } catch (IOException e) {
      // Jackson's text would quote the value, which may be a secret.
      StringJoiner path = new StringJoiner(".", " at ", "").setEmptyValue("");
      if (e instanceof JsonMappingException mapping) {
        mapping.getPath().forEach(step -> path.add(requireNonNullElse(step.getFieldName(), "*")));
      }
      String problem = "config does not fit " + constructor.getParameterTypes()[0].getSimpleName();
      if (e instanceof UnrecognizedPropertyException unknown) {
        List<String> known = unknown.getKnownPropertyIds().stream().map(String::valueOf).toList();
        throw value.error(problem + path + "; " + suggestion(unknown.getPropertyName(), known));
      }
      throw value.error(problem + path);
    }
  }

  Object create() {
    Constructor<?> constructor = constructor();
    try {
      return constructor.newInstance(arguments(constructor));
    } catch (InvocationTargetException | ExceptionInInitializerError e) {
      String cause = Text.oneLine(String.valueOf(e.getCause()));
      throw name.error("the constructor of " + name.text() + " threw " + cause);
    } catch (ReflectiveOperationException e) {
      throw name.error("cannot make a " + name.text() + ": " + Text.firstLine(e));
    }
  }

  /** Accepts durations such as {@code 30s}, as the rest of the config file does. */
  private static final class ShortDurations extends DeserializationProblemHandler {
    @Override
    public Object handleWeirdStringValue(
        DeserializationContext context, Class<?> type, String text, String failure) {
      Optional<Duration> duration = type == Duration.class ? Text.duration(text) : Optional.empty();
      return duration.isPresent() ? duration.get() : NOT_HANDLED;
    }
  }
}
