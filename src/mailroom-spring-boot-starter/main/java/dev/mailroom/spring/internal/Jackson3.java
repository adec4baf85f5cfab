package dev.mailroom.spring.internal;

import dev.mailroom.JsonCodec;
import dev.mailroom.Reject;
import dev.mailroom.internal.Json;
import java.lang.reflect.Type;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.springframework.context.ApplicationContext;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.DatabindException;
import tools.jackson.databind.DeserializationFeature;
import tools.jackson.databind.json.JsonMapper;

/** The application's mapper of Jackson 3. This class loads only if that library is there. */
final class Jackson3 {
  private Jackson3() {}

  static boolean hasMapper(ApplicationContext context) {
    return context.getBeanProvider(JsonMapper.class).stream().findAny().isPresent();
  }

  static JsonCodec codec(ApplicationContext context) {
    JsonMapper mapper = context.getBean(JsonMapper.class);
    return JsonCodec.of((json, type) -> read(mapper, json, type), mapper::writeValueAsString);
  }

  private static @Nullable Object read(JsonMapper mapper, String json, Type type) {
    try {
      return mapper
          .readerFor(mapper.constructType(type))
          .with(DeserializationFeature.FAIL_ON_TRAILING_TOKENS)
          .readValue(json);
    } catch (DatabindException e) {
      if (e.getPath().isEmpty()) {
        throw e;
      }
      String place = e.getPath().stream().map(Jackson3::step).collect(Collectors.joining("."));
      throw new Reject("the body does not fit " + Json.nameOf(type) + " at " + place, e);
    }
  }

  private static String step(JacksonException.Reference step) {
    return Json.pathStep(step.from(), step.getPropertyName());
  }
}
