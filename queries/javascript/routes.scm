; Places where routes are declared in code. A capture's name is the tag that a framework's reader asks for, unless it
; starts with an underscore. The query runs only on files whose text matches one of the `hint:` expressions.

; A router is made, or given its table.
; hint: create\w*Router|createHashHistory|useRoutes|provideRouter|RouterModule|Router\(|addRoutes?\(|ViteSSG\(
(call_expression
  function: [(identifier) @_name (member_expression property: (property_identifier) @_name)]
  (#match? @_name "^(create\\w*Router|useRoutes|provideRouter|forRoot|forChild|addRoutes?|ViteSSG|createHashHistory)$")) @router

(new_expression
  constructor: (identifier) @_name
  (#match? @_name "Router$")) @router

; An entry of a route table.
; hint: \bpath['"]?\s*:
((object
   (pair key: (_) @_key)) @entry
  (#any-of? @_key "path" "'path'" "\"path\"")
  (#match? @entry "\\b([cC]omponents?|element|lazy|children|routes|view|page|render|action)\\b"))

; A table whose keys are paths.
; hint: ['"]#?/[^'"\n]*['"]\s*:
(object
  .
  (pair key: (string) @_key value: [(identifier) (call_expression) (arrow_function) (member_expression)])
  (#match? @_key "^.#?/")) @table

; TanStack Router.
; hint: create\w*Route\b|new (File|Root)?Route\(
(call_expression
  function: (call_expression function: (identifier) @_name)
  (#match? @_name "^create\\w*FileRoute$")) @file-route

(call_expression
  function: (identifier) @_name
  (#eq? @_name "createRoute")) @code-route

(new_expression
  constructor: (identifier) @_name
  (#eq? @_name "Route")) @code-route

; Express.
; hint: express|\b(app|\w*[rR]outer?|server)\s*\.(get|post|put|patch|delete|all|use|route)\(
(call_expression
  function: (member_expression property: (property_identifier) @_name)
  (#any-of? @_name "get" "post" "put" "patch" "delete" "all" "use" "listen" "set")) @verb

; A path and its handler are given to a small router.
; hint: \(\s*['"]#/|\b(page|route|router?s?\.\w+)\(\s*['"]/
(call_expression
  function: (_) @_callee
  arguments: (arguments . (string) @_path . (_))
  (#match? @_path "^.#?/")
  (#match? @_callee "(?i)(^page|rout\\w*|rout\\w*\\.\\w+)$")
  (#not-match? @_callee "\\.(get|post|put|patch|delete|all|use|push|replace|navigate\\w*|go|prefetch)$")) @handler
