package dev.mailroom.cli;

import dev.mailroom.config.internal.Wiring;
import dev.mailroom.operations.internal.Probes;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;

/**
 * The result of testing every connection in a config.
 *
 * @param working the parts that answered
 * @param warnings settings that could lose or repeat work
 */
record Connections(List<String> working, List<String> warnings, List<String> errors) {
  static Connections test(Wiring mailroom) {
    Probes probes = new Probes();
    Map<String, Supplier<Optional<List<String>>>> answers = new LinkedHashMap<>();
    answers.put("the store", probes.start(mailroom::verifyStore));
    for (String topic : mailroom.config().topicNames()) {
      answers.put("the topic " + topic, probes.start(() -> mailroom.verifyTopic(topic)));
    }
    for (String worker : mailroom.config().workerNames()) {
      answers.put(
          "the store for the worker " + worker,
          probes.start(
              () -> {
                mailroom.verifyRoutes(worker);
                return List.of();
              }));
    }
    List<String> working = new ArrayList<>();
    List<String> warnings = new ArrayList<>();
    for (var answer : answers.entrySet()) {
      Optional<List<String>> found = answer.getValue().get();
      if (found.isPresent()) {
        working.add(answer.getKey());
        found.get().forEach(warning -> warnings.add(answer.getKey() + ": " + warning));
      }
    }
    return new Connections(working, warnings, probes.errors());
  }
}
