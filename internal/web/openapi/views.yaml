paths:
  /views:
    get:
      summary: List the views, with the status of the materialized ones
      responses:
        '200':
          description: The views, by name
          content:
            application/json:
              schema: {type: array, items: {$ref: '#/components/schemas/View'}}
  /views/{view}:
    get:
      summary: One view, with its status if it is materialized
      parameters:
        - {name: view, in: path, required: true, schema: {type: string}, description: The view's exact name}
      responses:
        '200':
          description: The view
          content:
            application/json:
              schema: {$ref: '#/components/schemas/View'}
components:
  schemas:
    View:
      type: object
      description: A plain view has only the first three
      required: [name, statement, materialized]
      properties:
        name: {type: string}
        statement: {type: string, description: 'The CREATE statement, as it was sent'}
        materialized: {type: boolean}
        state: {type: string, enum: [BUILDING, READY, FAILED]}
        error: {type: string, description: 'Why it has failed, or is held back; empty when all is well'}
        inputs: {type: array, items: {type: string}}
        rows: {type: integer}
        bytes: {type: integer, description: Memory of its rows and state}
        progress: {type: number, description: 'Of the build or round that is under way, from 0 to 1'}
        behindSeconds: {type: number, description: How long it has known of changes that it does not show yet}
        changes: {type: integer, description: Rows that came to or went from its tables since it started}
        builds: {type: integer, description: Times that it was built from all rows since it started}
        servers:
          type: array
          description: In a cluster, those that hold all of its tables
          items:
            type: object
            properties:
              name: {type: string}
              state: {type: string, enum: [BUILDING, READY, FAILED, ABSENT]}
              error: {type: string}
