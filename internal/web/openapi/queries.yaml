paths:
  /query/sql:
    post: &post
      summary: Run a SQL statement
      description: >-
        A statement that fails is answered with 200 and `exceptions`, unless the request asks otherwise. CREATE VIEW
        and DROP VIEW need the admin role.
      parameters:
        - &useStatus
          name: Pinot-Use-Http-Status-For-Errors
          in: header
          schema: {type: boolean, default: false}
          description: Give a failed statement an HTTP status other than 200
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: '#/components/schemas/QueryRequest'}}}
      responses: &answers
        '200':
          description: The rows, or why there are none
          headers:
            X-Pinot-Error-Code: {schema: {type: integer}, description: 'The exception''s code, or -1'}
          content: &response {application/json: {schema: {$ref: '#/components/schemas/QueryResponse'}}}
        '400': {description: The request holds no statement, content: *response}
    get: &get
      summary: Run a SQL statement that changes nothing
      parameters:
        - {name: sql, in: query, required: true, schema: {type: string}, example: SELECT 1}
        - {name: queryOptions, in: query, schema: {type: string}, description: 'Options, as a=1;b=2'}
        - *useStatus
      responses: *answers
  /query:
    post: {<<: *post, summary: Run a SQL statement as Pinot's multi-stage engine would}
    get: {<<: *get, summary: Run a SQL statement that changes nothing as Pinot's multi-stage engine would}
  /sql:
    post: {<<: *post, summary: 'Run a SQL statement, and answer 200 even to a request that holds none'}
    get: {<<: *get, summary: 'Run a SQL statement that changes nothing, and answer 200 even to a request that holds none'}
  /queries:
    get:
      summary: List the running queries
      description: An admin sees all of them, and anyone else their own.
      responses:
        '200':
          description: The SQL by id. On the controller's address that map is under the broker's name.
          content:
            application/json:
              schema:
                type: object
                additionalProperties: {oneOf: [{type: string}, {type: object, additionalProperties: {type: string}}]}
  /query/{query}:
    delete: &cancel
      summary: Cancel a running query
      description: An admin may cancel any query, and anyone else their own.
      parameters:
        - {name: client, in: query, schema: {type: boolean, default: false}, description: The id is a clientQueryId}
      responses: &cancelled
        '200':
          description: It was told to stop
          content: {text/plain: {schema: {type: string, example: 'Cancelled query: 17'}}}
        '404': {$ref: '#/components/responses/Error'}
  /query/{broker}/{query}:
    delete: *cancel
  /clientQuery/{query}:
    delete: &cancelByClient
      summary: Cancel the running queries that have this clientQueryId option
      description: An admin may cancel any query, and anyone else their own.
      responses: *cancelled
  /clientQuery/{broker}/{query}:
    delete: *cancelByClient
components:
  schemas:
    QueryRequest:
      type: object
      required: [sql]
      properties:
        sql: {type: string, example: 'SELECT status, count(*) FROM orders GROUP BY status'}
        queryOptions: {type: string, example: timeoutMs=2000;waitForSource=true}
    QueryResponse:
      type: object
      description: Pinot's broker response, with more of its scan statistics than are listed here
      required: [exceptions, numServersQueried, numServersResponded]
      properties:
        resultTable:
          type: object
          description: Left out when the statement failed
          properties:
            dataSchema:
              type: object
              properties:
                columnNames: {$ref: '#/components/schemas/Names'}
                columnDataTypes: {$ref: '#/components/schemas/Names'}
            rows: {type: array, items: {type: array, items: {}}}
        exceptions:
          type: array
          items:
            type: object
            properties:
              errorCode: {type: integer, description: 'Pinot''s code, such as 150 for syntax, 211 for a server that is too busy, 245 for a limit or 250 for a timeout'}
              message: {type: string}
        numRowsResultSet: {type: integer, format: int64}
        timeUsedMs: {type: integer, format: int64}
        requestId: {type: string}
        clientRequestId: {type: string}
        brokerId: {type: string}
        tablesQueried: {$ref: '#/components/schemas/Names'}
        numServersQueried: {type: integer}
        numServersResponded: {type: integer}
        numDocsScanned: {type: integer, format: int64}
        totalDocs: {type: integer, format: int64}
