<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>dev.mailroom</groupId>
    <artifactId>mailroom-parent</artifactId>
    <version>0.1.0-SNAPSHOT</version>
  </parent>

  <artifactId>mailroom-console</artifactId>
  <description>The web console, and the operations that it shares with the command line.</description>

  <properties>
    <module.name>dev.mailroom.console</module.name>
  </properties>

  <dependencies>
    <dependency>
      <groupId>dev.mailroom</groupId>
      <artifactId>mailroom-store</artifactId>
    </dependency>
    <dependency>
      <groupId>com.samskivert</groupId>
      <artifactId>jmustache</artifactId>
    </dependency>
    <dependency>
      <groupId>dev.mailroom</groupId>
      <artifactId>mailroom</artifactId>
      <type>test-jar</type>
      <scope>test</scope>
    </dependency>
  </dependencies>
</project>
