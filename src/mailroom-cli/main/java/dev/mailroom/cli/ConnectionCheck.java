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
record ConnectionCheck(List<String> working, List<String> warnings, List<String> errors) {
  static ConnectionCheck test(Wiring wiring) {
    Probes probes = new Probes();
    Map<String, Supplier<Optional<List<String>>>> answers = new LinkedHashMap<>();
    answers.put("the store", probes.start(wiring::verifyStore));
    for (String topic : wiring.config().topicNames()) {
      answers.put("the topic " + topic, probes.start(() -> wiring.verifyTopic(topic)));
    }
    for (String worker : wiring.config().workerNames()) {
      answers.put(
          "the store for the worker " + worker,
          probes.start(
              () -> {
                wiring.verifyRoutes(worker);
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
    return new ConnectionCheck(working, warnings, probes.errors());
  }
}
