<?php
// php expand.php "Where did he study?"

function standalone(string $question, array $history): string
{
    $call = curl_init((getenv('REWRIGHT_URL') ?: 'http://127.0.0.1:8000') . '/v1/expand');
    curl_setopt_array($call, [
        CURLOPT_POSTFIELDS => (string) json_encode(['question' => $question, 'history' => $history]),
        CURLOPT_HTTPHEADER => ['Content-Type: application/json', 'Authorization: Bearer ' . getenv('REWRIGHT_TOKEN')],
        CURLOPT_TIMEOUT_MS => 2000,
        CURLOPT_RETURNTRANSFER => true,
    ]);
    $result = json_decode((string) curl_exec($call), true);
    if (!isset($result['rewritten'])) {
        error_log('Not rewritten: ' . ($result['error'] ?? curl_error($call)));
    }
    return $result['rewritten'] ?? $question;
}

$history = [
    ['role' => 'user', 'content' => 'Who runs Nvidia?'],
    ['role' => 'assistant', 'content' => 'Jensen Huang.'],
];
echo standalone($argv[1] ?? 'Where did he study?', $history), "\n";
