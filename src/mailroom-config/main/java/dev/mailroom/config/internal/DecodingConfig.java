package dev.mailroom.config.internal;

import dev.mailroom.Decoder;
import dev.mailroom.internal.Decoding;
import dev.mailroom.internal.Suggestions;
import dev.mailroom.spi.PayloadStore;
import dev.mailroom.spi.Section;
import dev.mailroom.spi.Setting;
import dev.mailroom.spi.TopicDefinition;
import java.util.List;
import java.util.Optional;
import java.util.ServiceLoader;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Supplier;

/**
 * A topic's {@code decode} and {@code largePayloads}. A decoder's class is loaded only when it is
 * checked or run, so the other commands work without it.
 */
record DecodingConfig(List<Setting> decoders, Optional<Supplier<PayloadStore>> largePayloads) {
  static final String DECODE = "decode";
  static final String LARGE_PAYLOADS = "largePayloads";

  static DecodingConfig read(Section topic, TopicDefinition definition) {
    for (String key : List.of(DECODE, LARGE_PAYLOADS)) {
      if (topic.optional(key).isPresent() && definition.collection().isPresent()) {
        throw topic
            .required(key)
            .error(key + " does not go with a collection, which holds documents");
      }
    }
    List<Setting> decoders = topic.read(DECODE, List.of(), Setting::oneOrMany);
    for (Setting name : decoders) {
      if (!Decoding.BUILT_IN.containsKey(name.text()) && !name.text().contains(".")) {
        throw name.error(
            "a decoder is built in or the full name of your class; "
                + Suggestions.suggestion(name.text(), new TreeSet<>(Decoding.BUILT_IN.keySet())));
      }
    }
    return new DecodingConfig(
        decoders, topic.optional(LARGE_PAYLOADS).map(DecodingConfig::payloadStore));
  }

  private static Supplier<PayloadStore> payloadStore(Setting setting) {
    return ServiceLoader.load(PayloadStore.Kind.class)
        .findFirst()
        .orElseThrow(() -> setting.error("largePayloads needs mailroom-s3 on the class path"))
        .read(setting);
  }

  boolean needsEncodedBodies() {
    return !decoders.isEmpty() && Set.of("base64", "gzip").contains(decoders.get(0).text());
  }

  boolean opensCloudEvents() {
    return decoders.stream().anyMatch(name -> name.text().equals("cloudevents"));
  }

  /** Throws unless the classes can be loaded. */
  void check() {
    decoders.stream()
        .filter(name -> !Decoding.BUILT_IN.containsKey(name.text()))
        .forEach(name -> classOf(name).check());
  }

  List<Decoder> open() {
    return decoders.stream().map(DecodingConfig::open).toList();
  }

  private static Decoder open(Setting name) {
    Supplier<Decoder> builtIn = Decoding.BUILT_IN.get(name.text());
    return builtIn == null ? (Decoder) classOf(name).create() : builtIn.get();
  }

  private static UserClass classOf(Setting name) {
    return new UserClass(name, Optional.empty(), List.of(Decoder.class));
  }
}
