paths:
  /v2/brokers:
    get:
      summary: List the brokers by table and by tenant
      parameters: &state
        - name: state
          in: query
          schema: {type: string, enum: [ONLINE, OFFLINE]}
          description: With OFFLINE, the lists are empty
      responses:
        '200':
          description: Both maps
          content:
            application/json:
              schema:
                type: object
                properties:
                  tables: {$ref: '#/components/schemas/BrokersByName'}
                  tenants: {$ref: '#/components/schemas/BrokersByName'}
  /v2/brokers/tables:
    get:
      summary: List the brokers of each table and view
      parameters: *state
      responses: &brokersByName
        '200':
          description: The brokers under each name
          content: {application/json: {schema: {$ref: '#/components/schemas/BrokersByName'}}}
  /v2/brokers/tenants:
    get: {summary: List the brokers of each tenant, parameters: *state, responses: *brokersByName}
  /v2/brokers/tables/{table}:
    get:
      summary: List a table's brokers
      parameters: *state
      responses: &brokers
        '200':
          description: The brokers
          content: {application/json: {schema: {type: array, items: {$ref: '#/components/schemas/Broker'}}}}
  /v2/brokers/tenants/{tenant}:
    get: {summary: List a tenant's brokers, parameters: *state, responses: *brokers}
  /brokers:
    get:
      summary: List the brokers' names by table and by tenant
      parameters: *state
      responses:
        '200':
          description: Both maps
          content:
            application/json:
              schema:
                type: object
                properties:
                  tables: {$ref: '#/components/schemas/NamesByName'}
                  tenants: {$ref: '#/components/schemas/NamesByName'}
  /brokers/tables:
    get:
      summary: List the brokers' names for each table and view
      parameters: *state
      responses: &namesByName
        '200':
          description: The brokers' names under each name
          content: {application/json: {schema: {$ref: '#/components/schemas/NamesByName'}}}
  /brokers/tenants:
    get: {summary: List the brokers' names for each tenant, parameters: *state, responses: *namesByName}
  /brokers/tables/{table}:
    get:
      summary: List the names of a table's brokers
      parameters: *state
      responses: &names {'200': {$ref: '#/components/responses/Names'}}
  /brokers/tenants/{tenant}:
    get: {summary: List the names of a tenant's brokers, parameters: *state, responses: *names}
  /tables/livebrokers:
    get:
      summary: List the brokers of each table, under its name with a suffix
      parameters:
        - {name: tables, in: query, schema: {$ref: '#/components/schemas/Names'}, description: Only these}
      responses: *brokersByName
  /tenants:
    get:
      summary: List DefaultTenant and the tenants that table configs name
      responses:
        '200':
          description: The same names, twice
          content:
            application/json:
              schema:
                type: object
                properties:
                  SERVER_TENANTS: &list {$ref: '#/components/schemas/Names'}
                  BROKER_TENANTS: *list
  /tenants/{tenant}:
    get:
      summary: List a tenant's instances
      responses:
        '200':
          description: This server, in both parts
          content:
            application/json:
              schema: {type: object, properties: {tenantName: {type: string}, ServerInstances: *list, BrokerInstances: *list}}
  /tenants/{tenant}/tables:
    get:
      summary: List a tenant's tables
      responses:
        '200':
          description: Their names, with suffixes
          content: {application/json: {schema: {type: object, properties: {tables: *list}}}}
  /instances:
    get:
      summary: List the instances
      responses:
        '200':
          description: This server's name
          content: {application/json: {schema: {type: object, properties: {instances: *list}}}}
  /instances/{broker}:
    get:
      summary: Describe an instance
      responses:
        '200':
          description: Where it is
          content:
            application/json:
              schema:
                type: object
                properties:
                  instanceName: {type: string}
                  hostName: {type: string}
                  port: {type: integer}
                  enabled: {type: boolean}
                  tags: *list
  /databases:
    get: {summary: List the default database and the prefixes of the tables' names, responses: *names}
  /version:
    get:
      summary: Get the server's version
      responses:
        '200':
          description: The version
          content: {application/json: {schema: {type: object, properties: {gamay: {type: string}}}}}
  /cluster/info:
    get:
      summary: Get the cluster's name
      responses:
        '200':
          description: The name
          content: {application/json: {schema: {type: object, properties: {clusterName: {type: string}}}}}
  /cluster/configs:
    get:
      summary: Get the cluster's settings
      responses: {'200': {description: An empty object, content: {application/json: {schema: {type: object}}}}}
  /start-time:
    get:
      summary: Get when the server became ready
      responses: {'200': {description: The time, content: {text/plain: {schema: {type: string, format: date-time}}}}}
  /uptime:
    get:
      summary: Get how long the server has been ready
      responses: {'200': {description: Seconds, content: {text/plain: {schema: {type: integer}}}}}
components:
  schemas:
    Broker:
      type: object
      properties:
        instanceName: {type: string, example: Broker_localhost_8099}
        host: {type: string}
        port: {type: integer}
        grpcPort: {type: integer, description: Always -1}
    BrokersByName: {type: object, additionalProperties: {type: array, items: {$ref: '#/components/schemas/Broker'}}}
    NamesByName: {type: object, additionalProperties: {$ref: '#/components/schemas/Names'}}
