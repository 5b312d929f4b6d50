paths:
  /schemas:
    get:
      summary: List the schemas
      responses: &names {'200': {$ref: '#/components/responses/Names'}}
    post:
      summary: Create or update a schema
      parameters:
        - {name: override, in: query, schema: {type: boolean, default: true}, description: Update one that exists}
        - &force {name: force, in: query, schema: {type: boolean, default: false}, description: Allow a column to be dropped}
        - &reload {$ref: '#/components/parameters/reload'}
      requestBody: &schemaBody
        required: true
        content: &schema {application/json: {schema: {$ref: '#/components/schemas/Schema'}}}
      responses: &stored {'200': {$ref: '#/components/responses/Stored'}}
  /schemas/validate:
    post:
      summary: Check a schema, and store nothing
      requestBody: *schemaBody
      responses:
        '200':
          description: The schema as it would be stored
          content:
            application/json:
              schema: {allOf: [{$ref: '#/components/schemas/Schema'}, {$ref: '#/components/schemas/Notes'}]}
  /schemas/{schema}:
    get:
      summary: Get a schema
      responses: {'200': {description: The schema, content: *schema}}
    put: {summary: Update a schema, parameters: [*force, *reload], requestBody: *schemaBody, responses: *stored}
    delete:
      summary: Delete a schema that no table uses
      responses: &done {'200': {$ref: '#/components/responses/Done'}}
  /tables:
    get:
      summary: List the tables and views
      parameters:
        - &type {$ref: '#/components/parameters/type'}
        - {name: sortAsc, in: query, schema: {type: boolean, default: true}}
        - {name: views, in: query, schema: {type: boolean, default: true}, description: Include the views}
      responses:
        '200':
          description: The names, which have a suffix if a type was asked for
          content: {application/json: {schema: {type: object, properties: {tables: {$ref: '#/components/schemas/Names'}}}}}
    post:
      summary: Create a table
      description: Its schema must exist. Kafka and the topic need not.
      requestBody: &tableBody
        required: true
        content: {application/json: {schema: {$ref: '#/components/schemas/TableConfig'}}}
      responses: *stored
  /tables/validate:
    post:
      summary: Check a table config, and store nothing
      requestBody: *tableBody
      responses:
        '200':
          description: The config as it would be shown
          content:
            application/json:
              schema: {allOf: [{$ref: '#/components/schemas/ConfigsByType'}, {$ref: '#/components/schemas/Notes'}]}
  /tables/preview:
    post:
      summary: Show what a config would make of its topic's first messages, and store nothing
      parameters:
        - {name: messages, in: query, schema: {type: integer, minimum: 1, maximum: 10000, default: 100}, description: How many to read}
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [table]
              properties:
                schema: {$ref: '#/components/schemas/Schema'}
                table: {$ref: '#/components/schemas/TableConfig'}
                sample: {type: string, description: JSON messages to use in place of the topic's}
      responses:
        '200':
          description: The rows and the rejections
          content:
            application/json:
              schema:
                type: object
                properties:
                  messages: {type: integer}
                  columns: {type: array, items: {type: object, properties: {name: {type: string}, type: {type: string}}}}
                  rows: {type: array, items: {type: array, items: {}}}
                  rejected: {$ref: '#/components/schemas/RejectedMessages'}
                  warnings: {type: array, items: {type: string}}
  /tables/{table}:
    get:
      summary: Get a table's config, with its secrets masked
      parameters: [*type]
      responses:
        '200':
          description: The config of each half that exists
          content: {application/json: {schema: {$ref: '#/components/schemas/ConfigsByType'}}}
    put:
      summary: Replace a table's config
      description: A secret that is given as its mask keeps its stored value.
      parameters: [*type, *reload]
      requestBody: *tableBody
      responses: *stored
    delete: {summary: 'Delete a table and its rows, but not its schema', parameters: [*type], responses: *done}
  /tables/{table}/schema:
    get:
      summary: Get the schema of a table or a view
      responses: {'200': {description: The schema, content: *schema}}
  /tableConfigs:
    get: {summary: List the schemas that have a table, responses: *names}
    post:
      summary: Create a schema and its tables in one step
      requestBody: &bundleBody
        required: true
        content: &bundle {application/json: {schema: {$ref: '#/components/schemas/TableConfigs'}}}
      responses: *stored
  /tableConfigs/validate:
    post:
      summary: Check a schema and its tables together, and store nothing
      requestBody: *bundleBody
      responses:
        '200':
          description: The configs as they would be shown
          content:
            application/json:
              schema: {allOf: [{$ref: '#/components/schemas/TableConfigs'}, {$ref: '#/components/schemas/Notes'}]}
  /tableConfigs/{schema}:
    get:
      summary: Get a schema and its tables, with their secrets masked
      responses: {'200': {description: The configs, content: *bundle}}
    put:
      summary: Update a schema and its tables in one step
      description: A table that is new is created, and one that is left out stays.
      parameters: [{<<: *force, name: forceTableSchemaUpdate}, *reload]
      requestBody: *bundleBody
      responses: *stored
    delete: {summary: 'Delete a schema, its tables and their rows', responses: *done}
components:
  schemas:
    Schema:
      type: object
      description: Pinot's schema. The manual's page on configuration has every key.
      required: [schemaName]
      properties:
        schemaName: {type: string, example: orders}
        dimensionFieldSpecs: &fields {type: array, items: {$ref: '#/components/schemas/FieldSpec'}}
        metricFieldSpecs: *fields
        dateTimeFieldSpecs: *fields
        primaryKeyColumns: {$ref: '#/components/schemas/Names'}
        enableColumnBasedNullHandling: {type: boolean, default: false}
        columnOrder: {$ref: '#/components/schemas/Names'}
    FieldSpec:
      type: object
      required: [name, dataType]
      properties:
        name: {type: string}
        dataType: {type: string, enum: [INT, LONG, FLOAT, DOUBLE, BIG_DECIMAL, BOOLEAN, TIMESTAMP, STRING, JSON, BYTES, UUID]}
        singleValueField: {type: boolean, default: true}
        notNull: {type: boolean, default: false}
        defaultNullValue: {}
        maxLength: {type: integer}
        transformFunction: {type: string}
        format: {type: string, description: Of a dateTime field, example: '1:MILLISECONDS:EPOCH'}
        granularity: {type: string, description: Of a dateTime field, example: '1:SECONDS'}
    TableConfig:
      type: object
      description: Pinot's table config. The manual's page on configuration has every key.
      required: [tableName, tableType]
      properties:
        tableName: {type: string, example: orders}
        tableType: {type: string, enum: [REALTIME, OFFLINE]}
        segmentsConfig: {type: object, description: The time column and retention}
        tableIndexConfig: {type: object, description: Indexes and null handling}
        fieldConfigList: {type: array, items: {type: object}}
        upsertConfig:
          type: object
          properties:
            mode: {type: string, enum: [FULL, PARTIAL, NONE], default: FULL}
            comparisonColumns: {$ref: '#/components/schemas/Names'}
            deleteRecordColumn: {type: string}
        dedupConfig: {type: object}
        ingestionConfig:
          type: object
          properties:
            streamIngestionConfig:
              type: object
              properties:
                streamConfigMaps:
                  type: array
                  items: {type: object}
                  example: [{stream.kafka.topic.name: shop.public.orders, stream.kafka.broker.list: 'localhost:9092'}]
            transformConfigs:
              type: array
              items: {type: object, properties: {columnName: {type: string}, transformFunction: {type: string}}}
            filterConfig: {type: object, properties: {filterFunction: {type: string}}}
            debeziumConfig: {type: object}
    ConfigsByType:
      type: object
      properties:
        REALTIME: {$ref: '#/components/schemas/TableConfig'}
        OFFLINE: {$ref: '#/components/schemas/TableConfig'}
    TableConfigs:
      type: object
      required: [tableName, schema]
      properties:
        tableName: {type: string}
        schema: {$ref: '#/components/schemas/Schema'}
        realtime: {$ref: '#/components/schemas/TableConfig'}
        offline: {$ref: '#/components/schemas/TableConfig'}
