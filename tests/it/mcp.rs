//! The server's side of the protocol, whichever tool is called.

use serde_json::Value;

use crate::support::{Project, Text};

#[tokio::test]
async fn the_server_introduces_itself_and_ends_with_its_stdin() {
    let project = Project::new(&[]);
    let client = project.mcp(&[]).await;
    client.peer().peer_info().unwrap().instructions.as_deref().unwrap().has("browser_open");
    client.close().await;
    assert!(!project.home.exists(), "the server started something before it was asked to");
}

#[tokio::test]
async fn schemas_are_flat_and_the_list_is_small() {
    fn assert_flat(schema: &Value) {
        let known = ["type", "description", "enum", "items", "properties", "required"];
        assert!(schema.as_object().unwrap().keys().all(|key| known.contains(&key.as_str())), "{schema}");
        match schema["type"].as_str().expect("one type") {
            "array" => assert_flat(&schema["items"]),
            _ => schema["properties"].as_object().into_iter().flat_map(|all| all.values()).for_each(assert_flat),
        }
    }
    let listed = Project::new(&[]).mcp(&[]).await.peer().list_tools(None).await.unwrap();
    for tool in &listed.tools {
        assert_flat(&tool.input_schema.as_ref().clone().into());
        assert!(tool.annotations.is_some(), "{}", tool.name);
    }
    let json = serde_json::to_string(&listed).unwrap();
    let tokens = tiktoken_rs::o200k_base_singleton().encode_ordinary(&json).len();
    assert!(tokens <= 2800, "tools/list takes {tokens} tokens");
}
