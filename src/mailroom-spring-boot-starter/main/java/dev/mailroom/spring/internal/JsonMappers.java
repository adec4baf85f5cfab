package dev.mailroom.spring.internal;

import com.fasterxml.jackson.databind.ObjectMapper;
import dev.mailroom.JsonCodec;
import dev.mailroom.internal.Json;
import dev.mailroom.internal.LogContext;
import dev.mailroom.spring.MailroomProperties.JsonLibrary;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.context.ApplicationContext;
import org.springframework.util.ClassUtils;

/** Finds the application's JSON mapper. */
public final class JsonMappers {
  private JsonMappers() {}

  /** Returns the codec of that mapper, or of Mailroom's own if the application has none. */
  public static JsonCodec codec(ApplicationContext context, @Nullable JsonLibrary stated) {
    ObjectProvider<ObjectMapper> jackson2 = context.getBeanProvider(ObjectMapper.class);
    List<ObjectMapper> forJson =
        jackson2.stream()
            .filter(mapper -> "JSON".equals(mapper.getFactory().getFormatName()))
            .toList();
    boolean has2 = !forJson.isEmpty();
    boolean has3 =
        ClassUtils.isPresent("tools.jackson.databind.json.JsonMapper", context.getClassLoader())
            && Jackson3.hasMapper(context);
    JsonLibrary library = stated;
    if (library == null && has2 && has3) {
      library = choose(context);
    } else if (library == null && (has2 || has3)) {
      library = has2 ? JsonLibrary.JACKSON2 : JsonLibrary.JACKSON3;
    }
    if (library == null) {
      LogContext.LOG.info("the application has no JSON mapper, so bodies use Mailroom's own");
      return JsonCodec.of(Json.mapper());
    }
    boolean is2 = library == JsonLibrary.JACKSON2;
    if (is2 ? !has2 : !has3) {
      throw new StartRefused(
          "mailroom.json-mapper names a mapper that the application does not have");
    }
    LogContext.LOG.info("bodies use the application's mapper of Jackson {}", is2 ? 2 : 3);
    return is2
        ? JsonCodec.of(forJson.size() == 1 ? forJson.get(0) : jackson2.getObject())
        : Jackson3.codec(context);
  }

  /** The wrong mapper would leave fields null without any error, so this does not guess. */
  private static JsonLibrary choose(ApplicationContext context) {
    String preferred =
        context.getEnvironment().getProperty("spring.http.converters.preferred-json-mapper");
    if ("jackson".equalsIgnoreCase(preferred)) {
      return JsonLibrary.JACKSON3;
    }
    if ("jackson2".equalsIgnoreCase(preferred)) {
      return JsonLibrary.JACKSON2;
    }
    throw new StartRefused(
        "the application has mappers of both Jackson 3 and Jackson 2; set mailroom.json-mapper to jackson3 or jackson2");
  }
}
