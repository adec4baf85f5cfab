<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>dev.mailroom</groupId>
    <artifactId>mailroom-parent</artifactId>
    <version>0.1.0-SNAPSHOT</version>
  </parent>

  <artifactId>mailroom-config</artifactId>
  <description>The YAML file, topologies, routes, schemas and pipelines.</description>

  <properties>
    <module.name>dev.mailroom.config</module.name>
  </properties>

  <dependencies>
    <dependency>
      <groupId>dev.mailroom</groupId>
      <artifactId>mailroom-store</artifactId>
    </dependency>
    <dependency>
      <groupId>org.snakeyaml</groupId>
      <artifactId>snakeyaml-engine</artifactId>
    </dependency>
    <dependency>
      <groupId>com.networknt</groupId>
      <artifactId>json-schema-validator</artifactId>
    </dependency>
    <dependency>
      <groupId>dev.mailroom</groupId>
      <artifactId>mailroom-mongodb</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>dev.mailroom</groupId>
      <artifactId>mailroom-dynamodb</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>dev.mailroom</groupId>
      <artifactId>mailroom-redis</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>dev.mailroom</groupId>
      <artifactId>mailroom-sns</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>dev.mailroom</groupId>
      <artifactId>mailroom</artifactId>
      <type>test-jar</type>
      <scope>test</scope>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <!-- Other modules' tests use these fixtures. -->
      <plugin>
        <artifactId>maven-jar-plugin</artifactId>
        <executions>
          <execution>
            <goals>
              <goal>test-jar</goal>
            </goals>
          </execution>
        </executions>
      </plugin>
    </plugins>
  </build>
</project>
