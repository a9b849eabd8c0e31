// Asks a person through a handraise server, with only the JDK (17 or later): java Handraise.java [KEY]

import static java.util.stream.Collectors.joining;

import java.io.IOException;
import java.net.URI;
import java.net.http.*;
import java.time.Duration;
import java.util.*;

public class Handraise {
  public record Option(String label, String description) {}

  public record Question(String question, String header, List<Option> options, boolean multiSelect) {}

  /** Shaped like Spring AI's QuestionHandler. With its random key, a restarted program asks anew. */
  public static Map<String, String> handle(List<Question> questions) throws InterruptedException {
    return handle(UUID.randomUUID().toString(), questions);
  }

  /**
   * Gives answers by question text, and "" for a skip. Make the key of something that outlives this
   * process, such as a job's id, in ASCII. Every call with it is then the same request.
   */
  public static Map<String, String> handle(String key, List<Question> questions) throws InterruptedException {
    var url = URI.create(System.getenv("HANDRAISE_INBOX") + "/v1/requests?wait=50&dialect=spring");
    var call = questions.stream().map(Handraise::json).collect(joining(",", "{\"questions\":[", "]}"));
    var request = HttpRequest.newBuilder(url)
        .header("Authorization", "Bearer " + System.getenv("HANDRAISE_TOKEN"))
        .header("Idempotency-Key", key)
        .timeout(Duration.ofSeconds(60))
        .POST(HttpRequest.BodyPublishers.ofString(call))
        .build();
    var client = HttpClient.newHttpClient();
    while (true) {
      try {
        var response = client.send(request, HttpResponse.BodyHandlers.ofString());
        if (response.statusCode() >= 500) throw new IOException("status " + response.statusCode());
        var result = response.body();
        if (response.statusCode() >= 400) throw new IllegalArgumentException(field(result, "detail"));
        if (field(result, "status").equals("pending")) continue;
        // Only a person's answer may pass for one. Otherwise `next` tells the model what happened.
        if (!field(result, "status").equals("answered")) throw new IllegalStateException(field(result, "next"));
        var answers = new LinkedHashMap<String, String>();
        for (var texts = strings(field(result, "dialect")).iterator(); texts.hasNext(); ) {
          answers.put(texts.next(), texts.next());
        }
        return answers;
      } catch (IOException error) {
        System.err.println("handraise: " + error + "; trying again");
        Thread.sleep(1000);
      }
    }
  }

  // The JDK has no JSON. With Jackson at hand, drop these four methods.

  static String json(Question q) {
    var options = q.options().stream()
        .map(o -> "{\"label\":%s,\"description\":%s}".formatted(quote(o.label()), quote(o.description())));
    return "{\"question\":%s,\"header\":%s,\"multiSelect\":%s,\"options\":[%s]}"
        .formatted(quote(q.question()), quote(q.header()), q.multiSelect(), options.collect(joining(",")));
  }

  static String quote(String text) {
    if (text == null) return "null";
    return text.chars()
        .mapToObj(c -> c < ' ' || c > '~' || c == '"' || c == '\\' ? "\\u%04x".formatted(c) : Character.toString(c))
        .collect(joining("", "\"", "\""));
  }

  static String field(String json, String name) {
    return strings(json.substring(json.indexOf("\"" + name + "\":"))).get(1);
  }

  static List<String> strings(String json) {
    var found = new ArrayList<String>();
    for (int at = json.indexOf('"'); at >= 0; at = json.indexOf('"', at + 1)) {
      var text = new StringBuilder();
      for (char c; (c = json.charAt(++at)) != '"'; ) {
        if (c != '\\') text.append(c);
        else if ((c = json.charAt(++at)) != 'u') text.append("\"\\/\b\f\n\r\t".charAt("\"\\/bfnrt".indexOf(c)));
        else text.append((char) Integer.parseInt(json, at + 1, (at += 4) + 1, 16));
      }
      found.add(text.toString());
    }
    return found;
  }

  public static void main(String[] args) throws InterruptedException {
    var days = List.of(new Option("Food", "Markets and caf\u00e9s"), new Option("Nature", "Hills and lakes"));
    System.out.println(handle(args.length > 0 ? args[0] : "trip", List.of(
        new Question("What would you like to do?", "Interests", days, true),
        new Question("Any \"must see\"?", "Wishes", List.of(), false),
        new Question("What is your budget?", "Budget", List.of(), false))));
  }
}
