paths:
  /health:
    get:
      summary: Tell whether the server is ready, or with checkType=liveness whether it is live
      parameters:
        - {name: checkType, in: query, schema: {type: string, enum: [readiness, liveness], default: readiness}}
      responses: &ready
        '200': &ok {description: It is, content: {text/plain: {schema: {type: string, example: OK}}}}
        '503': {$ref: '#/components/responses/Error'}
  /health/readiness:
    get:
      summary: Tell whether the server is ready
      description: It is not while it opens its tables, nor once it is stopping. An unhealthy table does not count.
      responses: *ready
  /health/liveness:
    get:
      summary: Tell whether the server is live
      description: It is whenever it can answer, even while it opens its tables.
      responses: {'200': *ok}
  /pinot-controller/admin:
    get:
      summary: Tell whether the server is live, as Pinot's controller does
      responses: {'200': {description: It is, content: {text/plain: {schema: {type: string, example: GOOD}}}}}
  /metrics:
    get:
      summary: Get the metrics
      responses: {'200': {description: Prometheus's text format, content: {text/plain: {schema: {type: string}}}}}
  /openapi.json:
    get:
      summary: Get this document
      responses: {'200': {description: OpenAPI 3.0, content: {application/json: {schema: {type: object}}}}}
  /auth/info:
    get:
      summary: Tell whether the server wants credentials, and whose the request has
      responses:
        '200':
          description: The name and the role are there if the request has a valid credential
          content:
            application/json:
              schema:
                type: object
                required: [workflow]
                properties:
                  workflow: {type: string, enum: [NONE, BASIC]}
                  name: {type: string}
                  role: {type: string, enum: [read, write, admin]}
  /auth/verify:
    get: &verify
      summary: Tell whether the request's credential allows a kind of access
      parameters:
        - name: accessType
          in: query
          schema: {type: string, enum: [READ, CREATE, UPDATE, DELETE], default: READ}
          description: All but READ take the admin role
      responses: {'200': {description: Whether it does, content: {application/json: {schema: {type: boolean}}}}}
  /auth/verify/v2:
    get: *verify
  /debug/pprof:
    get:
      summary: List the profiles
      description: 404 unless the server was started with --pprof.
      responses: {'200': {$ref: '#/components/responses/Names'}}
  /debug/pprof/{profile}:
    get:
      summary: Get a profile for go tool pprof, or a trace for go tool trace
      description: 404 unless the server was started with --pprof.
      parameters:
        - {name: profile, in: path, required: true, schema: {type: string}, example: heap, description: The one named profile is the processor's}
        - {name: seconds, in: query, schema: {type: integer}, description: How long to record}
        - {name: debug, in: query, schema: {type: integer}, description: 1 or 2 gives text}
      responses:
        '200': {description: The profile, content: {application/octet-stream: {schema: {type: string, format: binary}}}}
