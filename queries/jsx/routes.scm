
; hint: <[\w.]*(Router?|Redirect|Resource|Admin)\b
(jsx_element
  open_tag: (jsx_opening_element name: (_) @_name)
  (#match? @_name "(Router?|^Resource|^Admin)$")) @element

(jsx_self_closing_element
  name: (_) @_name
  (#match? @_name "(Router?|^Redirect|^Resource)$")) @element
