AWSTemplateFormatVersion: "2010-09-09"
Transform: AWS::Serverless-2016-10-31
Description: Takes each order of a queue out of stock, exactly once.

Resources:
  OrdersQueue:
    Type: AWS::SQS::Queue
    DeletionPolicy: RetainExceptOnCreate
    UpdateReplacePolicy: Retain
    Properties:
      SqsManagedSseEnabled: true
      MessageRetentionPeriod: 1209600
      # AWS recommends six times the function's time-out.
      VisibilityTimeout: 360
      RedrivePolicy:
        deadLetterTargetArn: !GetAtt OrdersDeadLetters.Arn
        # An outage uses up receives, and so does an order that waits for stock. These last four days.
        maxReceiveCount: 1000

  OrdersDeadLetters:
    Type: AWS::SQS::Queue
    DeletionPolicy: RetainExceptOnCreate
    UpdateReplacePolicy: Retain
    Properties:
      SqsManagedSseEnabled: true
      MessageRetentionPeriod: 1209600

  # The table holds the stock, the inbox's marks and the failed messages.
  Table:
    Type: AWS::DynamoDB::Table
    DeletionPolicy: RetainExceptOnCreate
    UpdateReplacePolicy: Retain
    Properties:
      # shop.Handler opens the table by this name.
      TableName: mailroom
      BillingMode: PAY_PER_REQUEST
      AttributeDefinitions:
        - {AttributeName: _pk, AttributeType: S}
        - {AttributeName: _sk, AttributeType: S}
        - {AttributeName: _list, AttributeType: S}
        - {AttributeName: _order, AttributeType: S}
      KeySchema:
        - {AttributeName: _pk, KeyType: HASH}
        - {AttributeName: _sk, KeyType: RANGE}
      GlobalSecondaryIndexes:
        - IndexName: lists
          KeySchema:
            - {AttributeName: _list, KeyType: HASH}
            - {AttributeName: _order, KeyType: RANGE}
          Projection: {ProjectionType: KEYS_ONLY}
      # Only an outbox function reads the stream. This example publishes nothing, so it has none.
      StreamSpecification: {StreamViewType: KEYS_ONLY}
      TimeToLiveSpecification: {AttributeName: _expires, Enabled: true}
      SSESpecification: {SSEEnabled: true}
      PointInTimeRecoverySpecification: {PointInTimeRecoveryEnabled: true}

  OrdersFunction:
    Type: AWS::Serverless::Function
    Properties:
      CodeUri: target/orders-lambda.jar
      Handler: shop.Handler::handleRequest
      Runtime: java25
      Architectures: [arm64]
      MemorySize: 1024
      Timeout: 60
      AutoPublishAlias: live
      AutoPublishAliasAllProperties: true
      SnapStart:
        ApplyOn: PublishedVersions
      Role: !GetAtt OrdersRole.Arn
      LoggingConfig: {LogGroup: !Ref OrdersLogs}
      Events:
        Orders:
          Type: SQS
          Properties:
            Queue: !GetAtt OrdersQueue.Arn
            BatchSize: 10
            ScalingConfig: {MaximumConcurrency: 5}
            # Without this, Lambda deletes the messages that are not done too.
            FunctionResponseTypes: [ReportBatchItemFailures]

  OrdersRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement:
          - {Effect: Allow, Principal: {Service: lambda.amazonaws.com}, Action: "sts:AssumeRole"}
      Policies:
        - PolicyName: orders
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Effect: Allow
                Action: ["logs:CreateLogStream", "logs:PutLogEvents"]
                Resource: !GetAtt OrdersLogs.Arn
              - Effect: Allow
                Action: ["sqs:ReceiveMessage", "sqs:DeleteMessage", "sqs:GetQueueAttributes"]
                Resource: !GetAtt OrdersQueue.Arn
              - Effect: Allow
                Action:
                  - dynamodb:DescribeTable
                  - dynamodb:GetItem
                  - dynamodb:PutItem
                  - dynamodb:UpdateItem
                  - dynamodb:DeleteItem
                  - dynamodb:ConditionCheckItem
                Resource: !GetAtt Table.Arn

  OrdersLogs:
    Type: AWS::Logs::LogGroup
    DeletionPolicy: Delete
    UpdateReplacePolicy: Delete
    Properties:
      RetentionInDays: 30

Outputs:
  OrdersQueueUrl:
    Description: Send orders here.
    Value: !Ref OrdersQueue
